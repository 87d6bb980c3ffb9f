"""A model in use: scoring new notes, their drift from the training notes, and the verdict."""
