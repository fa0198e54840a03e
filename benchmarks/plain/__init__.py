"""lurewatch written the obvious way: the peer in benchmarks, and the reference in tests."""
