"""A flight as one HTML file that needs nothing else."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from tabv.logs.flight import Flight
from tabv.logs.plan import draw_plan
from tabv.logs.timeline import draw_timeline
from tabv.logs.words import Table, figures, verdict

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tabv",  # so that one flight always gives one file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "legend.frameon": False,
    "lines.linewidth": 1.0,
}


def write_report(
    flight: Flight,
    path: Path,
    setup: Mapping[str, object] | None = None,
    tables: Sequence[Table] = (),
) -> None:
    """`setup` is listed under the title: what was flown, and how.

    A flight from a bag comes with `tables`, and holds the estimate in place of the truth.
    """
    plan = timeline = ""
    if len(flight.time_s):
        with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
            plan, timeline = _svg(draw_plan(flight)), _svg(draw_timeline(flight))
    rows = np.searchsorted(flight.time_s, [switch.time_s - 1e-6 for switch in flight.switches])
    templates = Environment(loader=PackageLoader("tabv.logs", "."), autoescape=True)
    page = templates.get_template("report.html").render(
        flight=flight,
        verdict=verdict(flight),
        figures=figures(flight),
        setup=setup or {},
        switches=list(zip(flight.switches, np.minimum(rows, len(flight.time_s) - 1), strict=True)),
        tables=tables,
        plan=plan,
        timeline=timeline,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _svg(figure: Figure) -> str:
    """The figures hold none of the user's text, so the page takes them unescaped."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
