"""Parts of all types side by side, with the search's superquadrics."""
