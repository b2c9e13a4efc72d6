"""The classes that are stored inside models.

This package is copied into every model, and an installed foldwise overrides that copy. Its module
names, class names and fitted attributes are therefore a stored format. It imports nothing else of
foldwise.
"""
