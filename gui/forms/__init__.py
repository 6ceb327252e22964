"""The input pane of a tab: the form that a design declares, its data table, and the preview of an import."""
