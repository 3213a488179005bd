"""What would remove the duplicates from a site, or lead from an old site to a new one, ready to apply?"""
