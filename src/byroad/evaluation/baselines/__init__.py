"""The straight-line methods that the road models are compared with."""
