"""The operator's rules, matched with servers and hosts."""
