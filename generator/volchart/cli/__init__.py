"""The command line: each command parses its arguments, calls the other packages and prints the result."""
