"""One reader for each kind of road source. `byroad.io.roads` picks among them."""
