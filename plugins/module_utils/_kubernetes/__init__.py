"""Reads tenants' Kubernetes clusters, and keeps the host-id labels of their nodes true."""
