"""Operators and panels. Each imports what does its work on first use, so enabling is quick."""
