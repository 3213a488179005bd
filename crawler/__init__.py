"""What do we fetch next, and what did it say?"""
