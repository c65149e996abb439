"""The profile: its models, its loading, and the rules across its fields."""
