"""The benchmark: its suites, their statistics and targets, and the tuning of the baselines."""
