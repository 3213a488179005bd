"""Are these two texts one page? Candidates, verdicts and pivots."""
