"""Reading a cluster into the model."""
