"""Connects each module to the core, in a file named after the module."""
