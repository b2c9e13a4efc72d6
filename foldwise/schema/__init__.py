"""From cells to a `Schema` and a `Dataset`: each column's role, and how to read it."""
