"""What a change of profiles does, worked out with no cluster."""
