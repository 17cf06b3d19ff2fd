"""The genetic algorithm, which PyGAD drives."""
