"""A saved model as an ingest pipeline, so that a cluster scores each note as it arrives."""
