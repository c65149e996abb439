"""Testing that a live install schedules work, and refuses work that breaks the profile's rules."""
