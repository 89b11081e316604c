"""Refinement: a search for the few parts that describe one shape best."""
