"""A cluster and a change to it, as plain data. Nothing here reads or writes anything."""
