"""The charts' Helm templates, and the Jinja2 sources of other generated text."""
