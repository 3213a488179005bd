"""Which URLs form a cluster, and why? The detector, the claims of sites and the user's overrides."""
