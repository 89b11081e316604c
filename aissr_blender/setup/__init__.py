"""The engine's Python: install it into a private environment, find it, and keep its worker warm."""
