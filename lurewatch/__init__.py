"""Commands, settings and wiring."""
