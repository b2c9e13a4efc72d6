"""Whether a new version replaces the one in service."""
