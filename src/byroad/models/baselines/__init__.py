"""The straight-line methods that road models are compared with, and how a compared method is tuned."""
