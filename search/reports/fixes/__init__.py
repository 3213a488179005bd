"""What would remove the duplicates from the owner's own sites, in a form that is ready to apply?"""
