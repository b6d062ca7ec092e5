"""The reference entries of the leaderboards: their recipes, regeneration and comparison."""
