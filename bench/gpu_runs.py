"""keymeans on PyTorch tensors: making a task's points, running it, checking it and timing it."""

import ctypes
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import capi
import torch
from tasks import ITERATIONS, Task


def points_of(task: Task, offset: float = 0) -> torch.Tensor:
    """The task's points, drawn on the GPU."""
    random = torch.Generator("cuda").manual_seed(0)
    like = {"generator": random, "device": "cuda"}
    points = torch.randn(task.n, task.d, dtype=getattr(torch, task.dtype), **like)
    if task.blobs:
        centres = 4 * torch.randn(task.blobs, task.d, **like)
        points += centres[torch.randint(task.blobs, (task.n,), **like)]
    if task.grid:
        points = torch.round(points / task.grid) * task.grid
    return points.add_(offset)


def narrowed(points: torch.Tensor, name: str) -> torch.Tensor:
    """Rounded to that type. Integers are scaled so that four deviations fill their range."""
    dtype = getattr(torch, name)
    if dtype.is_floating_point:
        return points.to(dtype)
    whole = (points * (32 / points[:10_000].std())).round_().clamp_(-128, 127)
    return (whole if dtype.is_signed else whole + 128).to(dtype)


def start_of(task: Task, points: torch.Tensor) -> torch.Tensor:
    return points[..., torch.from_numpy(task.start_rows()), :].contiguous()


def median_ms(call: Callable[[], object], seconds: float = 0.15) -> float:
    """After a warm-up: the median of as many runs as fit in the time, and at least three."""
    call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        torch.cuda.synchronize()
        began = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def medians_ms(calls: Sequence[Callable[[], object]]) -> list[float]:
    """The calls take turns, so that they share the card's changes of clock."""
    rounds = [[median_ms(call, 0.01) for call in calls] for _ in range(3)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def describe(points: torch.Tensor, weights: torch.Tensor | None = None) -> capi.Points:
    n, d = points.shape[-2:]
    return capi.Points(
        ctypes.sizeof(capi.Points),
        points.data_ptr(),
        n,
        d,
        points.stride(-2),
        None if weights is None else weights.data_ptr(),
        capi.TYPES[str(points.dtype).removeprefix("torch.")],
        capi.CUDA if points.is_cuda else capi.HOST,
    )


class Fit:
    """Lloyd from a start, with no tolerance. The other options are the defaults."""

    def __init__(
        self,
        library: capi.Library,
        points: torch.Tensor,
        start: torch.Tensor,
        weights: torch.Tensor | None = None,
        **settings: Any,
    ) -> None:
        self.library, self.inputs = library, (points, start, weights)
        self.centroids = torch.empty_like(start)
        self.labels = torch.empty(points.shape[:-1], dtype=torch.int32, device=points.device)
        given = {"init": capi.GIVEN, "start": start.data_ptr(), "max_iter": ITERATIONS, "tol": 0}
        options = library.options(**given | {"device": capi.ON_GPU} | settings)
        batched = points.dim() == 3
        batch = capi.Batch(ctypes.sizeof(capi.Batch), len(points), points.stride(0))
        self.arguments = (
            describe(points, weights),
            batch if batched else None,
            start.shape[-2],
            options,
            self.centroids.data_ptr(),
            self.labels.data_ptr(),
        )

    def __call__(self) -> "Fit":
        self.report = self.library.call("km_fit_batch", *self.arguments)
        return self

    def ms_an_iteration(self) -> float:
        return median_ms(self) / self.report.iterations

    def same_bits(self, other: "Fit") -> bool:
        return (
            torch.equal(self.labels, other.labels)
            and torch.equal(self.centroids.view(torch.int32), other.centroids.view(torch.int32))
            and self.report.inertia == other.report.inertia
            and self.report.iterations == other.report.iterations
        )


class Nearest:
    """km_nearest_m. Its `results` are the labels and the squared distances."""

    def __init__(
        self,
        library: capi.Library,
        points: torch.Tensor,
        centroids: torch.Tensor,
        m: int,
        **settings: Any,
    ) -> None:
        self.library, self.inputs = library, (points, centroids)
        self.results = [
            points.new_empty(len(points), m, dtype=dtype) for dtype in (torch.int32, torch.float64)
        ]
        self.arguments = (
            describe(points),
            centroids.data_ptr(),
            len(centroids),
            m,
            library.options(**settings),
            *(result.data_ptr() for result in self.results),
        )

    def __call__(self) -> "Nearest":
        self.library.call("km_nearest_m", *self.arguments)
        return self


def wrong_labels(points: torch.Tensor, centroids: torch.Tensor, labels: torch.Tensor) -> int:
    """Rows that a float64 product shows a nearer centroid for, confirmed by direct differences."""
    exact = centroids.double()
    centre = exact.mean(0)
    centred, wrong = exact - centre, 0
    step = max(2**27 // max(centroids.shape), 1)
    for rows, given in zip(points.split(step), labels.split(step), strict=True):
        rows = rows.double()
        best = torch.addmm(centred.square().sum(1), rows - centre, centred.T, alpha=-2).argmin(1)
        own, other = ((rows - exact[c]).square().sum(1) for c in (given.long(), best))
        wrong += int((other < own * (1 - 1e-12)).sum())
    return wrong


def kernel_times(call: Callable[[], object]) -> dict[str, list[int]]:
    """Each kernel's microseconds in one call, launch by launch."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
    times: dict[str, list[int]] = {}
    for event in profile.events():
        if event.device_type == torch.autograd.DeviceType.CUDA:
            name = event.name.replace("(anonymous namespace)::", "").split("(")[0]
            times.setdefault(name.removeprefix("void "), []).append(round(event.device_time))
    return times
