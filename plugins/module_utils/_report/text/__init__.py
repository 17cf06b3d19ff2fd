"""Reports as plain text and Markdown, for job logs and tickets."""
