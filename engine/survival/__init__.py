"""What the designs with deaths and arrivals share: their inputs, timing, likelihoods, checks and model comparison.

`options`, `columns` and `schema` load before the window shows, so they import no SciPy.
"""
