"""The one tokeniser: from texts to sparse counts."""
