"""What the add-on keeps in a .blend, and what it owns there."""
