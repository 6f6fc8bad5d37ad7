"""The folder that a run leaves behind."""

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tabv.logs.flight import Flight
from tabv.onboard.errors import InputError
from tabv.onboard.signals import Mode

_COLUMNS = (
    "time_s,x,y,z,ref_x,ref_y,ref_z,mode,vx,vy,vz,ref_vx,ref_vy,ref_vz,est_x,est_y,est_z,"
    "roll_deg,pitch_deg,heading_deg,p_air,tof_range_m,floor_z,thrust_n,power_ratio"
)


def make_folder(folder: Path) -> None:
    """Call before a run too, so that a bad folder does not cost the run."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: cannot write here: Permission denied")


def write_outputs(flight: Flight, folder: Path, setup: Mapping[str, object] | None = None) -> Path:
    """Writes track.csv and report.html, and returns the report's path."""
    from tabv.logs.report import write_report  # Matplotlib is slow to import

    make_folder(folder)
    report = folder / "report.html"
    with writing(folder):
        write_track(flight, folder / "track.csv")
        write_report(flight, report, setup)
    return report


def write_track(flight: Flight, path: Path) -> None:
    """One row for each sample of the trajectory's span."""
    numbers = np.column_stack(
        [
            *(flight.time_s, flight.position_m, flight.reference_m),
            *(flight.velocity_mps, flight.reference_mps, flight.estimate_m, flight.attitude_deg),
            *(flight.p_air, flight.tof_range_m, flight.floor_m),
            *(flight.rotor_thrust_n.sum(axis=1), flight.power_ratio),
        ]
    )[flight.span]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS.split(","))
        for values, mode in zip(numbers.round(6) + 0.0, flight.mode[flight.span], strict=True):
            row = values.tolist()
            writer.writerow([*row[:7], Mode(mode).name.lower(), *row[7:]])


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or folder
        raise InputError(f"{place}: cannot write here: {error.strerror}") from error
