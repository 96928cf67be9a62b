import enum
from collections.abc import Callable
from typing import Any, TypeAlias

_Array: TypeAlias = Any  # a NumPy array, or a DLPack capsule

class Type(enum.Enum):
    float32 = 1
    float64 = 2
    float16 = 3
    bfloat16 = 4
    int8 = 5
    uint8 = 6

class Points:
    def __init__(
        self,
        values: _Array,
        type: Type,
        weights: _Array | None,
        scaling: _Array | None,  # on the host: the means above the scales
        lengths: _Array | None,  # on the host, as int64: the rows of each problem of a batch
        columns: _Array | None = None,  # with these three, `values` are the entries of CSR rows
        row_starts: _Array | None = None,
        d: int = 0,
    ) -> None: ...

class Algorithm(enum.Enum):
    AUTO = 0
    LLOYD = 1
    GROW = 2
    OPTIMAL = 3

class Report:
    inertia: float
    iterations: int
    clusters_used: int
    converged: int
    algorithm: Algorithm
    route: str
    fallback: str
    too_few: bool
    refined: int

class Init(enum.Enum):
    KMEANSPP = 0
    RANDOM = 1
    GIVEN = 2
    SCALABLE = 3

class Metric(enum.Enum):
    EUCLIDEAN = 0
    COSINE = 1

class Options:
    seed: int
    trials: int
    n_init: int
    max_iter: int
    tol: float
    sample: int
    init: Init
    metric: Metric
    refine: int
    algorithm: Algorithm
    centroids_only: int
    effort: float
    max_size: int
    balance: float
    threads: int
    memory_limit: int
    def set_engine(self, name: str, /) -> None: ...
    def set_device(self, name: str, /) -> None: ...

class Minibatch:
    steps: int
    rows: int
    starved: float
    start_rows: int
    piece_rows: int
    patience: int

def fit(
    x: Points,
    k: int,
    options: Options,
    seeds: list[int],
    start: _Array | None,
    centroids: _Array,
    labels: _Array | None,
    on_progress: Callable[[int, int, int, int, int], None] | None,
) -> list[Report]: ...
def partial_fit(
    x: Points,
    options: Options,
    state: Minibatch,
    weights: _Array,  # the state's, on the host
    start: _Array | None,
    centroids: _Array,
    labels: _Array | None,
    on_progress: Callable[[int, int, int, int, int], None] | None,
) -> Report: ...

fit_minibatch = partial_fit  # in its signature

def fit_tree(
    x: Points,
    options: Options,
    by_size: bool,
    choose_start: Callable[[bytes, bytearray], None] | None,  # int64 rows, and room for two centres
    halves: _Array,  # on the host
    nodes: _Array,
    centroids: _Array,
    labels: _Array,
    on_progress: Callable[[int, int, int, int, int], None] | None,
) -> Report: ...
def predict_tree(
    halves: _Array, x: Points, nodes: _Array, options: Options, labels: _Array, /
) -> None: ...
def predict(
    x: Points,
    centroids: _Array,
    options: Options,
    labels: _Array | None,
    squared_distances: _Array | None,
) -> list[Report]: ...
def nearest(
    x: Points, centroids: _Array, options: Options, labels: _Array, squared_distances: _Array | None
) -> None: ...
def distances(x: Points, centroids: _Array, options: Options, result: _Array, /) -> None: ...
def seed(x: Points, k: int, options: Options, centroids: _Array, rows: _Array, /) -> None: ...
def version() -> str: ...
def gpu_count() -> int: ...
def release_memory() -> None: ...

# k, the type, the metric, the names, km_saved_reach and km_saved_pieces; then, as float64, the
# centres in the data's units, the centroids, the means and the scales. What is absent is empty.
def load_model(
    path: bytes, /
) -> tuple[
    int,
    str,
    Metric,
    list[bytes],
    tuple[float, float] | None,
    tuple[bytes, int, int, int, float],
    bytes,
    bytes,
    bytes,
    bytes,
]: ...
def save_model(
    path: bytes,
    dtype: str,
    metric: Metric,
    names: list[bytes],
    centroids: _Array,
    scaling: _Array | None,  # the means above the scales
    pieces: tuple[_Array, int, int, int, float] | None,
    reach: tuple[float, float] | None,
) -> None: ...
