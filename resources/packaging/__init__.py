"""Build helpers for `./run bundle` and `./run pack`. The application never imports this package."""
