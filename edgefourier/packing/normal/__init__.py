"""Packing a log of normal running. `build` makes the model, and `regimes` learns what it holds."""
