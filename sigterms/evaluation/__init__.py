"""Measuring models on notes that they have not seen."""
