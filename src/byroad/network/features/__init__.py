"""What each street is like, as numbers."""
