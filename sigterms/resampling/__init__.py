"""Cluster-based resampling (Cohen et al., 2003), and the study that tells whether it helps."""
