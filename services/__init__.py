"""One package per process. They share `runtime` and never import each other."""

import os

# ONNX Runtime reports to its maker unless this is set before it is imported, by us or by Piper.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
