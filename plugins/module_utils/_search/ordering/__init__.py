"""Turns a wanted placement into safe steps."""
