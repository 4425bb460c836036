"""formats/SPEC.md in plain integers: the twin that the C runtime must match bit for bit."""
