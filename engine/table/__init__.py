"""The user's data table: rows of text, a role for each column, and the edits and exclusions applied to them."""
