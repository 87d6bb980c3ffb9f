"""A model in use: the profile of its training notes, drift from it, and recalibration."""
