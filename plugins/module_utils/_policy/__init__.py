"""What a policy means on one snapshot: its filters, rules, costs and limits."""
