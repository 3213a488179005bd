"""Which of a page's text is its own, and which is furniture?"""
