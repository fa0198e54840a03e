"""Accounts, links and post windows, held as arrays."""
