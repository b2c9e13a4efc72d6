"""From a file to a typed table: reading, column roles and the audit."""
