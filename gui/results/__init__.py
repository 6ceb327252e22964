"""The results pane of a tab: the headline, the notes, the plot and the tables."""
