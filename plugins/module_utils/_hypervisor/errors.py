"""The one error of reading a host."""


class Unreadable(Exception):
    """Its message leaves the host, so it never quotes a configuration file."""
