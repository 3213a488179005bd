"""Which requests can be saved? Learning and auditing URL rules, and traps."""
