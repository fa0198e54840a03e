"""Rebuilds and checks the starter model. docs/model-card.md gives the reasons for each step."""
