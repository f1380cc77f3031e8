"""Pretrained models: which there are, where they come from, and the cache that holds them."""
