"""Which terms set a class apart, and how sure one can be of it."""
