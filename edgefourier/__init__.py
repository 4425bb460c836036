"""A classifier for microcontrollers whose world changes and changes back."""
