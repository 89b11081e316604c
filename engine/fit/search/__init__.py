"""Which parts there are: proposals, symmetry, and the choice among offers."""
