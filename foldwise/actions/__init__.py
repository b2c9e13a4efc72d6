"""What the commands and the Python functions do, written once for both."""
