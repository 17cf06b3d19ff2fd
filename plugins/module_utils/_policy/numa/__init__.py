"""Which NUMA nodes Nova would give a guest."""
