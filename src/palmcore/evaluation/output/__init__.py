"""Results as tables, files, charts and the HTML report."""
