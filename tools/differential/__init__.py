"""Evenkeel's filters against Nova's scheduler, on random clouds in the lab. See docs/development/differential.md."""
