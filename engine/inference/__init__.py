"""Design-independent inference: maximization, intervals, posteriors and their coverage."""
