"""Runs on a compute host or a controller, and only reads. It needs Python 3.9 and the standard library alone."""
