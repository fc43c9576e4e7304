"""One reader for each kind of road source."""
