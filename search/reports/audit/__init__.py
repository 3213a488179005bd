"""What should a site's owner fix?"""
