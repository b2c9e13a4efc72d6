"""`Model`, and all that a stored model needs in order to run.

Each stored model carries a copy of this package, named after the code's digest, and runs only that
copy. So the package imports nothing else of foldwise, its own imports are relative, and a change
here never changes what an earlier model answers.
"""
