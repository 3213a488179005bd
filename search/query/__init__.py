"""What did a person ask for? From typed text to the query that an engine runs."""
