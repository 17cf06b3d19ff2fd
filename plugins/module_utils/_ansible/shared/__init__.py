"""Options, files, progress and error handling that several modules use alike."""
