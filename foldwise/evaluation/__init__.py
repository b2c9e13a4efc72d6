"""From tuned algorithms to a leaderboard: ties, rechecks, the verdict, diagnostics."""
