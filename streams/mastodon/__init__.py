"""Mastodon as a live source: its streaming API and its admin webhooks."""
