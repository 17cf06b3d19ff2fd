"""The report as one HTML page. Its template, styles and scripts are in plugin_utils/report."""
