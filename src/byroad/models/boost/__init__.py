"""RoadBoost: a blend of learners that see the roads, the neighbours, the attributes and the date."""
