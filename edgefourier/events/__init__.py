"""Events in logs of samples: finding them, setting them among background, and scoring a device's firings."""
