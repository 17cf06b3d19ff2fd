"""Turns a snapshot and a policy into a checked and explained plan."""
