"""Each job from start to end, on a made-up machine."""
