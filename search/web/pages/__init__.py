"""What does each route answer? One module for each group of pages."""
