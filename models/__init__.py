"""Text signals, features, HORFBot and the model of who is susceptible."""
