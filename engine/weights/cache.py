"""Building a model from its file once, and again only when the file changes."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from engine.errors import InputError, WeightsError
from engine.files import PathLike
from engine.weights.file import Weights, read_weights, weights_path

Model = TypeVar("Model")


def load_model(
    model: str, build: Callable[[Weights, str | None], Model], weights: PathLike | None, device: str | None
) -> Model:
    """`build(weights, device)` for the given file, or for the shipped one."""
    path = weights_path(model, weights).resolve()
    stamp = (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None
    return cast(Model, _load(model, build, path, stamp, device))


@lru_cache(maxsize=8)
def _load(model: str, build: Callable[..., Any], path: Path, stamp: object, device: str | None) -> Any:
    weights = read_weights(path, model)
    try:
        return build(weights, device)
    except InputError:  # a device that is not there; it is a ValueError too
        raise
    except (RuntimeError, TypeError, KeyError, ValueError) as error:
        raise WeightsError(f"{path}: the weights do not fit the {model} network") from error
