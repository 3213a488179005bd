"""Which clusters are variants or editions of each other, and what sets each apart?"""
