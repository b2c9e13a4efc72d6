"""Predictions for new rows: the gate, the answers, their reasons, and the score to expect."""
