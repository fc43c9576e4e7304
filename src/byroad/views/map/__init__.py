"""Street maps."""
