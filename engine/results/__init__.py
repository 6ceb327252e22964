"""What an analysis returns: estimates, notes and the capabilities that views draw from."""
