"""Which of a result's source, parts and copies are shown and rendered."""
