"""Finding groups of accounts that act together more often than chance allows."""
