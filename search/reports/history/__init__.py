"""What did each crawl change?"""
