"""One package per process. They share `runtime` and never import each other."""
