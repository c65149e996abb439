"""The only code that runs Helm."""
