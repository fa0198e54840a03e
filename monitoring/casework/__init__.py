"""The parts of the case store. Each function works inside the transaction whose connection it is given."""
