"""What a batch writes down: the output folder, what is up to date in it, and the report."""
