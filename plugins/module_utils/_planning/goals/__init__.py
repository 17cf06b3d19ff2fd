"""What a plan can be made for. No other package asks which goal is running."""
