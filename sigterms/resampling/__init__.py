"""The study that tells whether resampling helps, on a table or on the indexed notes."""
