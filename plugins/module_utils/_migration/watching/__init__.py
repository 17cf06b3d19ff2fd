"""Follows one migration to its end, and ends one that is late or has stalled."""
