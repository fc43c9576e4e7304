"""A generated town to try byroad on."""
