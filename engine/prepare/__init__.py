"""From a caller's arrays to what the fit works on: surface samples, a frame and a solid."""
