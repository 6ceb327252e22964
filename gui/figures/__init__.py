"""The description of a figure, the views that build one from a result, and its drawing and export."""
