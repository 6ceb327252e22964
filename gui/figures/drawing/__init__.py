"""Drawing a `Figure` on screen and into files. `figure_layout` calls the other modules, and is the place to start.

Three coordinate systems are used. A *value* is in data units. A *position* is the value, or its base-10 logarithm on a
log axis; it is what pyqtgraph's view box sees. A *pixel* is in the coordinates of the widget.
"""
