"""Results on disk, under a key made of everything that they depend on."""

import ast
import hashlib
import json
import os
import platform
import sqlite3
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from tabv.baselines.parameters import parameter_file
from tabv.evaluate.trials.methods import METHODS, Setup
from tabv.evaluate.trials.tracking import LONG_MISSION
from tabv.evaluate.trials.trial import Trial

_PACKAGE = Path(__file__).resolve().parents[1]
_CODE = (
    "onboard/**/*.py",
    "sim/*.py",
    "baselines/*.py",
    "evaluate/trials/*.py",
    "logs/flight.py",
    "stack.py",
)
_LEARNED_CODE = {f"onboard/{name}.py" for name in ("model", "observation", "policy", "selector")}


def cache_file() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tabv" / "eval.sqlite"


def fingerprint(setup: Setup, method: str) -> str:
    """Changes with the code, the libraries, the airframe, and the method's models or parameters."""
    tracker, selector = METHODS[method]
    learned = tracker == "learned"
    files = [LONG_MISSION, *sorted(path for pattern in _CODE for path in _PACKAGE.glob(pattern))]
    if learned:
        ablated = f"selector-{selector}"
        models = sorted(setup.models.glob("*.onnx"))
        files += [
            path for path in models if path.stem == ablated or not path.stem.startswith("selector-")
        ]
    else:
        skipped = {_PACKAGE / name for name in _LEARNED_CODE}
        files = [*(path for path in files if path not in skipped), parameter_file(tracker)]
    if selector in ("rule", "literal"):
        files.append(parameter_file("rule"))
    libraries = [
        "numpy",
        "scipy",
        "mujoco",
        *{"learned": ["onnxruntime"], "nmpc": ["casadi"]}.get(tracker, []),
    ]
    parts = [
        platform.machine(),
        setup.airframe.model_dump_json(),
        *map(_version, libraries),
        *(path.name + _digest(path, path.stat().st_mtime_ns) for path in files),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


class Cache:
    """A cache that cannot be read or written costs time, and a warning, but never the run."""

    def __init__(self, setup: Setup, methods: set[str]) -> None:
        self._setup = setup
        self._fingerprints = {method: fingerprint(setup, method) for method in methods}
        self._database: sqlite3.Connection | None = None
        try:
            cache_file().parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(cache_file(), timeout=30.0, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        self._execute("PRAGMA synchronous = OFF")
        self._execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)")

    def get(self, trial: Trial) -> Any:
        found = self._execute("SELECT result FROM results WHERE key = ?", self._key(trial))
        return json.loads(found[0][0]) if found else None

    def put(self, trial: Trial, result: Any) -> None:
        """Nothing is kept once a file has changed under the run: it may have been read since."""
        if fingerprint(self._setup, trial.method) == self._fingerprints[trial.method]:
            self._execute(
                "REPLACE INTO results VALUES (?, ?)", self._key(trial), json.dumps(result)
            )

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _key(self, trial: Trial) -> str:
        return f"{self._fingerprints[trial.method]} {trial.method} {trial.scenario} {trial.seed}"

    def _execute(self, statement: str, *values: str) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall() if self._database else []
        except sqlite3.Error as error:
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        print(f"{cache_file()}: {error}; going on without the cache", file=sys.stderr)
        self.close()


_version = cache(metadata.version)


@cache
def _digest(path: Path, _modified_ns: int) -> str:
    """Of a source file's syntax tree, so that comments and layout do not count."""
    data = path.read_bytes()
    return hashlib.sha256(
        ast.dump(ast.parse(data)).encode() if path.suffix == ".py" else data
    ).hexdigest()
