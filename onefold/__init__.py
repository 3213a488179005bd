"""Onefold: crawl a seed list, fold its duplicates and search what is left."""
