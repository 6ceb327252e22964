"""Monte Carlo replicates of a study, with its assumptions holding or violated."""
