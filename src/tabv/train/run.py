"""A training run's folder: its settings, checkpoints and learning curves."""

import io
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import jax
import numpy as np
from matplotlib.figure import Figure

from tabv.onboard.airframe import Airframe
from tabv.onboard.errors import InputError

Tree = TypeVar("Tree")
Curve = list[dict[str, float]]  # a row for each round or epoch


@dataclass(frozen=True)
class Run:
    out: Path
    airframe: Airframe
    method: str
    seed: int
    effort: float
    command: str
    commit: str

    def open(self) -> None:
        """Create the folder, or check that its checkpoints are from the same settings."""
        path = self.out / "checkpoints" / "settings.json"
        settings = {"method": self.method, "seed": self.seed, "effort": self.effort}
        settings["airframe"] = self.airframe.model_dump(mode="json")
        if path.exists():
            stored = json.loads(path.read_bytes())
            if changed := [key for key, value in settings.items() if stored.get(key) != value]:
                raise InputError(
                    f"{self.out}: holds a run with another {changed[0]}; use a new --out"
                )
        elif any(self.out.glob("*.onnx")):
            raise InputError(f"{self.out}: holds models that would be overwritten; use a new --out")
        else:
            settings |= {"command": self.command, "commit": self.commit}
            self.write(path, json.dumps(settings, indent=2).encode())

    def rng(self, *stream: int) -> np.random.Generator:
        """Numbered streams, so that a resumed run draws what an unbroken one would have."""
        return np.random.default_rng([self.seed, *stream])

    def write(self, path: Path, content: bytes) -> None:
        """An interrupted write leaves the old file whole."""
        draft = path.with_name(path.name + ".part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from error

    def save(self, name: str, tree: object, curve: Curve) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, *jax.tree.leaves(tree), curve=json.dumps(curve))
        self.write(self._checkpoint(name), buffer.getvalue())

    def load(self, name: str, fresh: Tree) -> tuple[Tree, Curve]:
        """The last checkpoint, shaped like `fresh`; or `fresh` itself, with an empty curve."""
        if not self._checkpoint(name).exists():
            return fresh, []
        leaves, shape = jax.tree.flatten(fresh)
        with np.load(self._checkpoint(name)) as stored:
            leaves = [stored[f"arr_{i}"] for i in range(len(leaves))]
            return shape.unflatten(leaves), json.loads(stored["curve"].item())

    def plot(self, name: str, curve: Curve) -> None:
        """Each figure of the curve against CPU time, as a CSV file and a picture."""
        keys = list(curve[0])
        lines = [keys, *([f"{row[key]:.6g}" for key in keys] for row in curve)]
        self.write(
            self.out / "curves" / f"{name}.csv", "".join(",".join(x) + "\n" for x in lines).encode()
        )
        keys.remove("cpu_s")
        figure = Figure(figsize=(3.6 * len(keys), 3.0), layout="constrained")
        figure.suptitle(name)
        for axes, key in zip(figure.subplots(1, len(keys)), keys, strict=True):
            axes.plot([row["cpu_s"] / 60.0 for row in curve], [row[key] for row in curve], ".-")
            axes.set(xlabel="CPU time (min)", title=key)
            axes.grid(alpha=0.3)
        figure.savefig(self.out / "curves" / f"{name}.png", dpi=90)

    def _checkpoint(self, name: str) -> Path:
        return self.out / "checkpoints" / f"{name}.npz"


def source_commit() -> str:
    """The commit of the training code, where it runs from a checkout."""
    git = ["git", "-C", str(Path(__file__).parent), "log", "-1", "--format=%H", "--", "."]
    try:
        return subprocess.run(git, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""
