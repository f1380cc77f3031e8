"""Finds the pose model, and exports it to ONNX if the settings name a PyTorch checkpoint."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from models.store import ModelError, Store
from services.runtime.service import Unavailable
from services.runtime.settings import Settings

# 256 x 320 finds the same people on the recordings as 640 x 640, in a fifth of the time.
_EXPORT = (
    "import ultralytics;"
    "ultralytics.YOLO('pose.pt').export(format='onnx', imgsz=(256, 320), simplify=False)"
)


def pose_model(settings: Settings) -> Path:
    store = Store(settings.models)
    try:
        file = store.get(settings.pose_model)
        if file.suffix.lower() != ".pt":
            return file
        digest = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        return store.derived(f"pose-{digest}", lambda folder: _export(file, folder)) / "pose.onnx"
    except (ModelError, OSError) as error:
        raise Unavailable(f"No pose model (DESKMATE_POSE_MODEL): {error}") from error


def _export(checkpoint: Path, folder: Path) -> None:
    """Export in a subprocess, so that torch's memory is freed afterwards."""
    if importlib.util.find_spec("ultralytics") is None:
        raise Unavailable(
            f"{checkpoint} must be exported to ONNX. "
            'Run pip install ".[ultralytics]" in Deskmate\'s folder, or name an .onnx file.'
        )
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(checkpoint, Path(scratch, "pose.pt"))
        # YOLO_OFFLINE turns analytics off. The saved `sync` setting can be undone by an upgrade.
        offline_env = {
            "YOLO_OFFLINE": "true",
            "YOLO_AUTOINSTALL": "false",
            "YOLO_CONFIG_DIR": scratch,
        }
        export = subprocess.run(
            [sys.executable, "-c", _EXPORT],
            cwd=scratch,
            env=os.environ | offline_env,
            capture_output=True,
            text=True,
        )
        if export.returncode:
            cause = export.stderr.strip().rpartition("\n")[2]
            raise Unavailable(f"{checkpoint} cannot be exported ({cause}). Name a pose checkpoint.")
        shutil.move(Path(scratch, "pose.onnx"), folder)
