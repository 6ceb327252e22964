"""Serial numbers as they are printed, in a table or a typed list."""
