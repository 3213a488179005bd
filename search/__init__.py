"""What does a person see? Queries, results, reports and web pages."""
