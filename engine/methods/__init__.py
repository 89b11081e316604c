"""The methods that `registry` lists. Each has `abstract`, and its network beside it."""
