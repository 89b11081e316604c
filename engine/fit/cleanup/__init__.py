"""After the search: links, simpler shapes, trimmed ends and closed gaps."""
