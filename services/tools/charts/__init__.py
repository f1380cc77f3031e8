"""Drawing and editing charts."""
