"""Replaying a log through the runtime at a label rate, and scoring the answers."""
