"""The page: its wording, templates, style and script."""
