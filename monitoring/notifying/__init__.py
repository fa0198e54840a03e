"""Sending alerts and cases to other systems, beside the pipeline and never in its way."""
