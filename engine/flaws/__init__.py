"""Where a result departs from its source, judged from the meshes alone."""
