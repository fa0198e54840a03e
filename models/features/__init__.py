"""What the models know of an account."""
