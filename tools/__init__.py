"""What developers run: the lab, the benchmarks, the comparison with Nova, the demo and the reference generator."""
