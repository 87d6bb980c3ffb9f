"""Invented data to try the toolkit on: labelled notes, and a hospital's raw export."""

from sigterms.synthetic.export import TEMPLATE_CHANGE, write_export
from sigterms.synthetic.notes import make_notes, write_notes

__all__ = ["TEMPLATE_CHANGE", "make_notes", "write_export", "write_notes"]
