"""The data behind every report, as plain records read from one snapshot of the store."""
