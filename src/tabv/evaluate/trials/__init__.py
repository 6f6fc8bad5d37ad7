"""Everything that decides the result of one trial: its course, its method and its score."""
