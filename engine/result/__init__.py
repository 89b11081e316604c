"""The Abstraction, its relations and its JSON. It needs numpy alone."""
