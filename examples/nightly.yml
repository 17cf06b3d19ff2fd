---
# For a nightly run: it leaves a small drift alone, and spreads what it does move over nights and projects.
goal: balance
tolerance: 15
max_moves: 30
max_moves_per_project: 10
cooldown_hours: 72
