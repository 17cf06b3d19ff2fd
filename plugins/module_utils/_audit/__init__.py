"""Finds what is wrong with a cloud, and what to do about it."""
