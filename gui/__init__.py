"""The window: widgets, plots, export and the worker thread. The statistics are in `engine`."""
