"""Families: clusters that are alike and not the same, their order, and what sets each apart."""
