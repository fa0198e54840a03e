"""Bluesky as a live source: Jetstream, and the profiles that it lacks."""
