"""The cost of a set of parts, and Gauss-Newton steps on it for a batch of superquadrics."""
