"""Model files: a zip of JSON, arrays and tables."""
