"""Compares the search with other ways to plan. See docs/benchmarks.md."""
