"""Bind Source: the parts become handles that reshape the source through a shape key."""
