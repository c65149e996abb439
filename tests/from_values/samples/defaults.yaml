# Nothing is changed.
