"""Road files, tables and model files."""
