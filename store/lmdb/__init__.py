"""How are typed tables kept in LMDB? The plumbing, which knows no record."""
