"""What did a person ask for? From typed text to the tree that an engine runs."""
