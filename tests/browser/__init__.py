"""Headless Chromium, for the HTML report."""
