"""Text as boards and terminals leave it: lines of one shape, which are rows, among lines of noise."""
