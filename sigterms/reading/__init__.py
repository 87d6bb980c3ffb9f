"""The one reader behind every command: files as people save them, as columns of text."""
