"""Where the shipped models, configuration and missions are."""

from pathlib import Path

from tabv.onboard.errors import InputError

PACKAGE = "tabv_bringup"


def _root() -> Path:
    """The checkout, or share/tabv_bringup under the prefix that pip or colcon installed to."""
    parents = Path(__file__).resolve().parents
    for folder in (parents[2], *(parent / "share" / PACKAGE for parent in parents)):
        if (folder / "package.xml").is_file() and (folder / "config").is_dir():
            return folder
    raise ImportError(f"{PACKAGE} is installed without its share/{PACKAGE} folder")


ROOT = _root()
MODELS = ROOT / "models"
CONFIG = ROOT / "config"
AIRFRAME = CONFIG / "airframe.yaml"
MISSIONS = CONFIG / "missions"


def find_mission(name_or_path: str | Path) -> Path:
    """The file at that path, or else the shipped mission of that name."""
    path = Path(name_or_path).expanduser()
    if path.is_file():
        return path
    shipped = {mission.stem: mission for mission in sorted(MISSIONS.glob("*.yaml"))}
    if str(name_or_path) in shipped:
        return shipped[str(name_or_path)]
    raise InputError(f"{name_or_path}: no such file, nor a shipped mission ({', '.join(shipped)})")
