"""What the tests use to write events, and to run them through the pipeline or the command."""
