"""Which URLs form a cluster, and why? The detector, declarations and overrides."""
