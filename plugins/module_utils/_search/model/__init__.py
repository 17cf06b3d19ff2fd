"""The problem as arrays, its score, and what every search takes and returns."""
