"""Poisson log-linear models, which capture histories and overlapping lists share (Baillargeon and Rivest 2007).

Throughout the package, n is the number of individuals seen, the unseen cell is the cell of those never seen, and a
state is a class of histories: a number of captures, or a set of lists. State 0 is the unseen cell.
"""
