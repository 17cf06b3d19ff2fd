"""Turns a snapshot and a policy into the search's arrays."""
