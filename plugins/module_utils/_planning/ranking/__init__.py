"""Ranks the hosts for one server."""
