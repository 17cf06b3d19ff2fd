"""Turns a snapshot, a plan and a result into reports for people and for other programs."""
