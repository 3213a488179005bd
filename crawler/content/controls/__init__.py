"""Where do a page's buttons, menus and scripts lead, and which of its links would change the site?"""
