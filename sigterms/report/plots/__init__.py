"""The figures, on matplotlib axes."""
