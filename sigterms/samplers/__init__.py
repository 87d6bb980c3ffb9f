"""Samplers that rebalance training cases: those of Cohen et al. (2003), and all by name."""
