"""Everything that Deskmate can do, one folder each. `registry.py` finds them."""
