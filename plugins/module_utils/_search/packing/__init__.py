"""Bin packing, which empties hosts or makes room for new servers."""
