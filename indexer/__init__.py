"""Which words are where?"""
