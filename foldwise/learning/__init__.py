"""Splits, features, algorithms, search, metrics and statistics. No files, no servers."""
