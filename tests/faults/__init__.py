"""Support for the fault matrix: real runs against the lab, through its proxy. See docs/development/lab.md."""
