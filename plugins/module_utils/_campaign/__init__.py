"""Takes a cloud through a maintenance campaign, wave by wave."""
