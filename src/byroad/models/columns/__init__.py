"""What the columns of a table hold, and which are safe to learn from."""
