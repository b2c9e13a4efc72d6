"""Test rows and folds, repeated rows, and the audit for leaks."""
