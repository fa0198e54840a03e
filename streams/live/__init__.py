"""Live sources, and the local log that makes a live run as repeatable as a replay."""
