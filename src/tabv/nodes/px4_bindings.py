"""px4_msgs: the installed one, or else one generated from our field tables and cached."""

import fcntl
import hashlib
import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from tabv.messages.px4_fields import DEFINITIONS
from tabv.onboard.errors import InputError


def load_messages(say: Callable[[str], object]) -> ModuleType:
    """The module `px4_msgs.msg`. `say` is told when there is a wait."""
    if importlib.util.find_spec("px4_msgs") is None:
        sys.path.append(str(_cached(say)))
    return importlib.import_module("px4_msgs.msg")


def _cached(say: Callable[[str], object]) -> Path:
    import rclpy

    recipe = Path(__file__).with_name("px4_generate.py")
    # The bindings link against one Python and one ROS.
    inputs = (DEFINITIONS, recipe.read_bytes(), sys.version, rclpy.__file__)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tabv"
    folder = cache / f"px4_msgs-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"
    if folder.is_dir():
        return folder
    say(f"px4_msgs is not installed: generating PX4 1.17's messages, once, in {folder}")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # several nodes start at once
            if not folder.is_dir():
                _generate(folder, scratch=cache / "building")
    except OSError as error:
        raise InputError(f"{cache}: {error.strerror}; set XDG_CACHE_HOME to move it") from error
    return folder


def _generate(folder: Path, scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)  # an interrupted build leaves it
    scratch.mkdir()
    command = [sys.executable, "-m", "tabv.nodes.px4_generate", str(scratch)]
    build = subprocess.run(command, capture_output=True, text=True)
    if build.returncode:
        raise InputError(
            "px4_msgs is not installed, and generating it failed. That takes ROS 2 Jazzy, "
            f"a C++ compiler and Python's headers (python3-dev):\n{build.stderr[-1500:]}"
        )
    (scratch / "python").rename(folder)
    shutil.rmtree(scratch)
