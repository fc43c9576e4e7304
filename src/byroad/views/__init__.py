"""Street values, pictures, pages and the server."""
