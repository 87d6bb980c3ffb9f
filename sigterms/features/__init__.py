"""A model's inputs, as blocks of features: its terms, the note's length, and each covariate."""
