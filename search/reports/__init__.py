"""What does the folder say of its URLs? Each report is plain records, read from one snapshot."""
