"""Write tables of results."""
