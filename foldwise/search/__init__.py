"""Tuning: preprocessing shared within a fold, the race, and what workers compute."""
