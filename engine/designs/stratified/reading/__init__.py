"""Reading each of the design's layouts: `rows`, `matrix` and `tags`."""
