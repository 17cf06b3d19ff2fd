"""The steps of the roles. Each calls several modules, and so is one task in the log."""
