"""Edits and anonymises snapshots."""
