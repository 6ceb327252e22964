"""The open document as one immutable value, with its undo history and serialization. No widgets."""
