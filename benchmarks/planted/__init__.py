"""Rings and families of bots to plant in a recording, and the campaign stage on its own."""
