"""A training run's folder: its settings, checkpoints and learning curves."""

import csv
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
    compare: Path | None = None  # another run, whose curves are drawn beside this one's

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
            return jax.tree.unflatten(shape, leaves), json.loads(stored["curve"].item())

    def plot(self, name: str, curve: Curve) -> None:
        """Each figure of the curve against CPU time, as a CSV file and a picture."""
        path, table = Path("curves", f"{name}.csv"), io.StringIO()
        writer = csv.DictWriter(table, list(curve[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(curve)
        self.write(self.out / path, table.getvalue().encode())
        keys = [key for key in curve[0] if key != "cpu_s"]
        figure = Figure(figsize=(3.6 * len(keys), 3.0), layout="constrained")
        figure.suptitle(name)
        panels = dict(zip(keys, figure.subplots(1, len(keys)), strict=True))
        for folder in (f for f in (self.out, self.compare) if f and (f / path).exists()):
            rows = np.genfromtxt(folder / path, delimiter=",", names=True, ndmin=1)
            for key in panels.keys() & set(rows.dtype.names or ()):
                panels[key].plot(rows["cpu_s"] / 60.0, rows[key], ".-", label=folder.name)
        for key, axes in panels.items():
            axes.set(
                xlabel="CPU time (min)", title=key, yscale="log" if key == "error_m" else "linear"
            )
            axes.grid(alpha=0.3, which="both")
        panels[keys[0]].legend()
        figure.savefig(self.out / path.with_suffix(".png"), dpi=90)

    def _checkpoint(self, name: str) -> Path:
        return self.out / "checkpoints" / f"{name}.npz"


def source_commit() -> str:
    """The commit of the training code, where it runs from a checkout."""
    git = ["git", "-C", str(Path(__file__).parent), "log", "-1", "--format=%H", "--", "."]
    try:
        return subprocess.run(git, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""
