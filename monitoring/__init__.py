"""Alert policy, cases and metrics."""
