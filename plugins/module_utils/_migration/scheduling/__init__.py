"""Decides whether a move may start, and which one starts next."""
