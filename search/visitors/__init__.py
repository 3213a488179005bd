"""What do the site's visitors look for, and how often may each of them ask?"""
