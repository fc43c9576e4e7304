"""Predict a value at any place from known values, by road instead of as the crow flies."""

import lazy_loader

# The names are those of __init__.pyi. Each loads on first use, so that small jobs pay only for what they need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
