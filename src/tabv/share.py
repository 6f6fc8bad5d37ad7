"""Where the shipped models, airframe and missions are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "models"
CONFIG = ROOT / "config"
AIRFRAME = CONFIG / "airframe.yaml"
MISSIONS = CONFIG / "missions"
