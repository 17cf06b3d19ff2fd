"""The stages from which goals are built."""
