"""What `verbose` prints."""

import math
import time
from collections.abc import Sequence

from . import _core

STEPS = ("Seeding, step", "Iteration", "Refining, step", "Split")  # by km_phase
SECONDS_BETWEEN_LINES = 0.5


class Progress:
    """Prints a line when a phase begins, and twice a second while it lasts."""

    def __init__(self) -> None:
        self._stage: tuple[int, int] | None = None
        self._printed_at = 0.0

    def __call__(self, phase: int, restart: int, restarts: int, done: int, total: int) -> None:
        now = time.monotonic()
        if (phase, restart) == self._stage and now - self._printed_at < SECONDS_BETWEEN_LINES:
            return
        self._stage, self._printed_at = (phase, restart), now
        prefix = f"[init {restart + 1}/{restarts}] " if restarts > 1 else ""
        print(f"{prefix}{STEPS[phase]} {done} of at most {total}", flush=True)


def print_outcome(reports: Sequence[_core.Report]) -> None:
    for problem, report in enumerate(reports):
        prefix = f"[problem {problem}] " if len(reports) > 1 else ""
        outcome = "Converged" if report.converged else "Reached max_iter"
        ending = f"{'refined to ' if report.refined else ''}inertia {report.inertia}"
        if math.isnan(report.inertia):
            ending = "with no labels"
        print(f"{prefix}{outcome} at iteration {report.iterations}, {ending}.", flush=True)
