"""What does each command print? One module for each group of commands."""
