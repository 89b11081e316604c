"""Data, losses, schedules and the trainer."""
