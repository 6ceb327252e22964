"""Reading the tables of a spatial study. `captures.read_captures` is the entry point."""
