"""How is each type of file read? One module for each format."""
