"""The documents: snapshot, policy, plan and result."""
