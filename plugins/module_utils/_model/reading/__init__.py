"""Turns files and plain data into the documents, and refuses bad input."""
