"""Compares the search with other ways to plan. See docs/development/benchmarks.md."""
