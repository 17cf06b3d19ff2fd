"""Replays a plan step by step, with arithmetic of its own."""
