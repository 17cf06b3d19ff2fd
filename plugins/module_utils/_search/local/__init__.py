"""Tabu search, which improves one placement."""
