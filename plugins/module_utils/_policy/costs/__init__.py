"""What makes one safe placement better than another."""
