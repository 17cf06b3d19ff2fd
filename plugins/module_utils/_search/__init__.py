"""Searches for the best moves, on arrays that know nothing of OpenStack."""
