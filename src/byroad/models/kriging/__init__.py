"""Road kriging: a Whittle-Matérn field, whose precision is as sparse as the roads."""
