"""A labelled, split and tokenised collection of notes."""
