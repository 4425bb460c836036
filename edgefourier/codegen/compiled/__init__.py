"""A model compiled to C.

The arithmetic is written once, in the runtime, whose source templates/compiled.c includes unedited. This package gives
that template what differs from model to model: `constants` its counts, settings and tables, and `terms` and `front_end`
straight lines of C in place of the two loops that would walk its tables.
"""
