"""From count matrices to fitted, calibrated and saved models."""
