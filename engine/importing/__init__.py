"""From a file to a table with a role for each column, and from that table to the inputs of a study.

    bytes -> `formats` -> `loading` -> `detector` -> `ImportSpec` -> `derivation` -> `validators`

`pipeline.propose_import` runs these steps. `derivation.derive` runs again after every edit of the table.
A design declares the tables that it accepts as `layout` describes.
"""
