"""An evaluation as JSON, as Markdown, and as a folder that holds both and the plots."""

import json
import platform
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabv.evaluate.run import Evaluation
from tabv.evaluate.statistics import Line
from tabv.evaluate.tables import tables
from tabv.evaluate.targets import targets


def as_json(evaluation: Evaluation) -> str:
    found = targets(evaluation.lines)
    suites: dict[str, list[dict[str, Any]]] = {}
    for line in evaluation.lines:
        suites.setdefault(line.suite, []).append(_entry(line))
    document = {
        "platform": platform.platform(),
        "suites": suites,
        "targets": [asdict(target) for target in found],
        "targets_hold": all(target.holds for target in found),
    }
    return json.dumps(document, indent=2, allow_nan=False)


def named_tables(evaluation: Evaluation) -> dict[str, str]:
    return tables(evaluation.lines, targets(evaluation.lines))


def as_markdown(evaluation: Evaluation) -> str:
    return "\n".join(f"## {name}\n\n{table}" for name, table in named_tables(evaluation).items())


def write_folder(evaluation: Evaluation, folder: Path) -> None:
    from tabv.evaluate.plots import write_plots  # Matplotlib takes half a second to import

    (folder / "results.json").write_text(as_json(evaluation) + "\n", encoding="utf-8")
    (folder / "results.md").write_text(as_markdown(evaluation), encoding="utf-8")
    write_plots(evaluation, folder)


def _entry(line: Line) -> dict[str, Any]:
    return {
        "row": line.row.name,
        "scenario": line.row.scenario,
        "method": line.method,
        "trials": line.trials,
        **{name: asdict(measure) for name, measure in line.measures.items()},
        "distance_m": line.distance_m,
        "takeoffs": line.takeoffs,
        "paper": line.row.paper.get(line.method),
        "failures": [{"seed": seed, "reason": reason} for seed, reason in line.failures.items()],
    }
