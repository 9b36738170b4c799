"""Scoring models on held-out sessions, and the report that shows it."""
