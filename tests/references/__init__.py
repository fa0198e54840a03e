"""Random event sequences, and plain references that the tuned code is held to."""
