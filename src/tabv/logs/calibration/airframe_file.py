"""A calibration, written into a copy of the user's airframe file."""

import shutil
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from tabv.logs.calibration.estimate import Estimate
from tabv.logs.calibration.measure import Calibration
from tabv.logs.calibration.thrust import signal_for, thrust_of
from tabv.onboard.airframe import Airframe, load_airframe
from tabv.onboard.documents import MAX_YAML_BYTES, read_bytes
from tabv.onboard.errors import InputError

Changes = dict[str, float | list[float]]  # by "section.key"


def changes_to(airframe: Airframe, calibration: Calibration) -> Changes:
    """The values that differ. The hover thrust becomes a rotor's strength, by way of the mass."""
    factor, curve = calibration.flown_factor, calibration.thrust_model_factor
    if isinstance(curve, Estimate) and abs(curve.value - factor) > curve.uncertainty:
        factor = round(curve.value, 2)
    signal = signal_for(calibration.hover_thrust.value, calibration.flown_factor)
    full_n = airframe.weight_n / float(thrust_of(signal, factor))
    values: Changes = {"rotors.max_thrust_n": float(f"{full_n / 4:.4g}")}
    if isinstance(calibration.rate_lag_s, Estimate):
        values["rotors.time_constant_s"] = round(calibration.rate_lag_s.value, 3)
    values |= {f"px4.{key}": value for key, value in calibration.tuning.items()}
    values["px4.thrust_model_factor"] = factor
    old = airframe.model_dump(mode="json", include={"rotors", "px4"})
    old = {f"{section}.{key}": value for section in old for key, value in old[section].items()}
    return {key: value for key, value in values.items() if value != old[key]}


def write_airframe(source: Path, changes: Changes, out: Path) -> None:
    """Keeps the comments. `out` is replaced in one step, and only by a file that loads."""
    yaml = YAML(pure=True)
    yaml.preserve_quotes, yaml.width = True, MAX_YAML_BYTES
    document = yaml.load(read_bytes(source, MAX_YAML_BYTES).replace(b"\r\n", b"\n"))
    for name, value in changes.items():
        section, key = name.split(".")
        old = document[section][key]
        if isinstance(value, list) and old.yaml_anchor() is None:
            for index, item in enumerate(value):  # in place, for the comments on its lines
                old[index] = item
        else:
            document[section][key] = value

    target = out.resolve()
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{out}: not a plain file; --out names the airframe file to write")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yaml.dump(document, draft)
            _check(draft, out)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from error


def _check(draft: Path, out: Path) -> None:
    try:
        load_airframe(draft)
    except InputError as error:
        cause = str(error).removeprefix(f"{draft}: ")
        raise InputError(f"{out}: not written, since it would be refused: {cause}") from error
