"""Pictures, pages and the server."""
