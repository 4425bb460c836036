"""Packing with `--background`: from clips of samples to a model that fires once for each event."""
