"""Takes over an upstream install of Volcano in place, and splits it into volchart's releases."""
