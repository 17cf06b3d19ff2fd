"""The operator's settings for a run: throttles, priority weights and maintenance windows."""
