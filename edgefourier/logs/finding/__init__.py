"""Which files are logs, and what their paths say of them."""
