"""The service side of the lab. Only this package runs in .venv-lab and imports OpenStack's server code."""
