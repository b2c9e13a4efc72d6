"""Files and queries in, as cells; predictions out."""
