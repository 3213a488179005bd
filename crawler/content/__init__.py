"""What does a response say? The content manager, a pure function from Response to Reading."""
