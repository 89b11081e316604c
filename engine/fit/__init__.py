"""The refiner: it searches for parts, fits them and cleans them up. See docs/method.md."""
