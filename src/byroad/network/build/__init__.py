"""Road lines become the arrays of a network."""
