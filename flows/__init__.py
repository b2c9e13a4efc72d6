"""Which stages run in which order, and the servers that they run against."""
