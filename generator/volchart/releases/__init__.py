"""From a profile to releases, each with its values and its claims."""
