"""Which texts are alike, and which of those are copies? Candidates, pivots and guards."""
