"""Checks a plan against the cloud as it is now: before the run, before each move, and afterwards."""
