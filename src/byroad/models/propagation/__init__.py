"""Label Propagation."""
