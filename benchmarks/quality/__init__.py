"""How well lurewatch detects and predicts, beside its baselines."""
