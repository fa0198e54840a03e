"""Rebuilds and checks the starter model. docs/models.md gives the reasons for each step."""
