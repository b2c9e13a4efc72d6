"""Metrics, and how sure a score is."""
