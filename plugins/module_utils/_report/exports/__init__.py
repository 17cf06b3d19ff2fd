"""Reports that other programs read: CSV, Prometheus metrics, a shell script and AWX artifacts."""
