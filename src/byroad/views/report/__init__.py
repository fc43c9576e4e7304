"""Reports on models."""
