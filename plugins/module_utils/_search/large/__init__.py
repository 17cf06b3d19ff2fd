"""Searches a large cloud in parts."""
