"""YAML files read into validated, immutable models."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError

from tabv.onboard.errors import InputError


class Document(BaseModel):
    """A mapping in a user's file. Unknown keys and non-finite numbers are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


D = TypeVar("D", bound=Document)


def read_document(path: Path, model: type[D]) -> D:
    """Read `path` as `model`, or raise `InputError`."""
    try:
        return model.model_validate(YAML(typ="safe").load(path.read_bytes()))
    except (OSError, YAMLError, ValidationError) as error:
        raise InputError(f"{path}: {error}") from error
