"""Every write: planned as data, then applied whole or not at all, under a lock."""
