"""What the classes in a road file mean to the graph."""
