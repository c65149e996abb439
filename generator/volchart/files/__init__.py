"""Reading and writing files: YAML with line numbers, Jinja2 text, whole output folders."""
