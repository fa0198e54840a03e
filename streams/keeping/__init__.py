"""The state folder: checkpoints, models and backups."""

DATABASE = "cases.sqlite"
"""A folder that holds this file is a state."""
