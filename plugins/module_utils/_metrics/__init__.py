"""Reads measured load from Prometheus, from Nova's diagnostics or from a file."""
