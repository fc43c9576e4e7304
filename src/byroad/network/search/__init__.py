"""Snapping, nearest neighbours and routes."""
