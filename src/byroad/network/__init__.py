"""Lines become a Network, points become Locations, and searches run between them."""
