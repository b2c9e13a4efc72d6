"""The command line. Commands import the heavy libraries only once they need them."""
