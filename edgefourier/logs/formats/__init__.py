"""One file for each format. Each opens a source as a `Reader`."""
