"""Studies in several groups, and their total.

`analysis.analyse_groups` serves every design, with `addition` for one period, and `periods` and `trend`
for several. A design supplies a `total.TotalRule`. Serial series have their own. The capture designs share
`hierarchical_rule`, which takes each group's `evidence` from `fitting` and draws the total in `hierarchical_model`.
"""
