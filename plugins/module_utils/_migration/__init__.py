"""Carries out a plan. A step is the number of a move in its plan, from 1."""
