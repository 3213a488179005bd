"""Has a site changed, or is it down? Answers unlike their pages wait here until their host is judged."""
