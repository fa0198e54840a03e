"""Alert policy, cases, verdicts, metrics, the API and the console."""
