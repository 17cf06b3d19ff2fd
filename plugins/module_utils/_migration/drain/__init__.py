"""Finds what keeps a host from being empty, and what to do about it."""
