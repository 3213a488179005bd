"""What do we know? Records, LMDB tables, bodies by digest and the format version."""
