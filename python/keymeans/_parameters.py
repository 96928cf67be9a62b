"""Checks the estimators' parameters, and turns them into the library's options.

scikit-learn's own checks are private, and take longer than a small fit on a GPU.
"""

import math
import re
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from . import _core

INITS = {
    "k-means++": _core.Init.KMEANSPP,
    "random": _core.Init.RANDOM,
    "scalable": _core.Init.SCALABLE,
}
ALGORITHMS = {
    "auto": _core.Algorithm.AUTO,
    "lloyd": _core.Algorithm.LLOYD,
    "elkan": _core.Algorithm.LLOYD,
    "grow": _core.Algorithm.GROW,
    "optimal": _core.Algorithm.OPTIMAL,
}
METRICS = {"euclidean": _core.Metric.EUCLIDEAN, "cosine": _core.Metric.COSINE}
UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}


def refusal(name: str, wanted: str, value: object) -> ValueError:
    return ValueError(f"{name} must be {wanted}, not {value!r}")


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def count(name: str, value: Any, wanted: str = "an int of at least 1", least: int = 1) -> int:
    if not (isinstance(value, Integral) and least <= int(value) < 2**63):
        raise refusal(name, wanted, value)
    return int(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise refusal(name, "one of " + ", ".join(map(repr, choices)), value)
    return value


def metric(value: Any) -> _core.Metric:
    return METRICS[choice("metric", value, METRICS)]


def flag(name: str, value: Any, wanted: str = "True or False") -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, wanted, value)
    return bool(value)


def real(name: str, value: Any, least: float, most: float) -> float:
    if not (isinstance(value, Real) and least <= float(value) <= most):
        raise refusal(name, f"a float from {least:g} to {most:g}", value)
    return float(value)


def tolerance(value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise refusal("tol", "'auto' or a finite float of at least 0", value)
    return float(value)


def cluster_count(n_clusters: Any, n_samples: int) -> int:
    k = count("n_clusters", n_clusters)
    if n_samples < k:
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={k}.")
    return k


def sample_size(max_samples: Any, n_samples: int, k: int) -> int:
    """The rows to train on; 0 means all."""
    if max_samples is None:
        return 0
    if isinstance(max_samples, float | np.floating) and 0 < max_samples <= 1:
        return max(k, round(float(max_samples) * n_samples))
    size = count("max_samples", max_samples, "None, an int of at least 1 or a float in (0, 1]")
    if size < k:
        raise ValueError(f"max_samples={size} should be >= n_clusters={k}.")
    return size


def largest_size(max_size: Any, n_samples: int, k: int) -> int:
    """0 means no limit."""
    if max_size is None:
        return 0
    size = count("max_size", max_size, "None or an int of at least 1")
    if size * k < n_samples:
        raise ValueError(
            f"n_clusters={k} of max_size={size} cannot hold n_samples={n_samples}; "
            f"max_size should be >= {-(-n_samples // k)}."
        )
    return size


def byte_count(memory_limit: Any) -> int:
    """0 means no limit."""
    if memory_limit is None:
        return 0
    wanted = "None, a number of bytes, or a string such as '512M' (K, M or G)"
    if not isinstance(memory_limit, str):
        return count("memory_limit", memory_limit, wanted)
    match = re.fullmatch(r"(\d{1,19}(?:\.\d+)?)([KMG]?)", memory_limit.upper())
    size = int(float(match[1]) * UNITS[match[2]]) if match else 0
    if not 1 <= size < 2**63:
        raise refusal("memory_limit", wanted, memory_limit)
    return size


def seed(random_state: Any) -> int:
    """An int is the seed itself, as `--seed` is for the tool. A generator gives one draw."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
    if not 0 <= int(random_state) < 2**64:
        raise refusal("random_state", "from 0 to 2**64 - 1", random_state)
    return int(random_state)
