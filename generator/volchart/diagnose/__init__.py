"""Finding out what is wrong in a live cluster."""
