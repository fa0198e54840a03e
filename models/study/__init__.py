"""The methods of the socialbot-targets paper. See docs/reference/targets.md."""
