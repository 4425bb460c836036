"""What each column holds, and which are the inputs and the label."""
