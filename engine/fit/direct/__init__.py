"""Parts fitted straight to the pieces of a shape, before any search."""
