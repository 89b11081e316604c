"""Torch operations that know nothing of parts or networks."""
