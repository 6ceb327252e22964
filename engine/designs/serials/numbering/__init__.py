"""From serials as they are printed to runs of consecutive ordinals, by a scheme that is stated or inferred.

`interpretation` lists the stages. An *outlier* is a serial that is probably a recording error.
"""
