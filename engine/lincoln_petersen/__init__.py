"""The two-sample model. Capture histories and lists also use it when there are only two occasions or lists."""
