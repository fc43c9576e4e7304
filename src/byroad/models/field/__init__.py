"""The Whittle-Matérn field on the road graph: a Gaussian process whose precision is as sparse as the roads."""
