"""Says why each move is made, and why anything is left as it is."""
