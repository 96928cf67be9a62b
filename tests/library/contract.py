"""The rules of docs/numerics.md in exact fractions. It shares no code with the library."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate


@dataclass
class Problem:
    rows: list
    k: int
    bits: int = 64
    start: list | None = None
    weights: list | None = None
    seed: int = 0
    trials: int = 0
    n_init: int = 1
    max_iter: int = 20
    tol: float | None = 0.0  # None is the default rule
    lab_rule: bool = False
    keep: bool = False
    cosine: bool = False


@dataclass
class Result:
    centroids: list
    labels: list
    inertia: float
    iterations: int
    converged: bool


def rounded(value, bits):
    """The nearest float32 or float64, ties to even."""
    value = Fraction(value)
    if bits == 64:
        return float(value)
    exponent = abs(value).numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    unit = Fraction(2) ** max(exponent - 23, -149)
    return float(round(value / unit) * unit)


def distance(a, b):
    lane = [0.0] * 8
    for j, (x, y) in enumerate(zip(a, b, strict=True)):
        lane[j % 8] += (x - y) * (x - y)
    for half in (4, 2, 1):
        lane = [lane[i] + lane[i + half] for i in range(half)]
    return lane[0]


def assign(rows, centroids):
    """Each row's label, and its distance."""
    best = [min((distance(row, c), label) for label, c in enumerate(centroids)) for row in rows]
    return [label for _, label in best], [nearest for nearest, _ in best]


def terms(weights, values):
    return [Fraction(weight * value) for weight, value in zip(weights, values, strict=True)]


def mean(rows, weights, bits):
    total = sum(map(Fraction, weights))
    return [rounded(sum(terms(weights, c)) / total, bits) for c in zip(*rows, strict=True)]


def unit_row(row, bits):
    length = math.sqrt(distance(row, [0.0] * len(row)))
    return [rounded(x / length, bits) for x in row] if length else None


def refill(members, labels, nearest, weights):
    empty = [cluster for cluster in members if not cluster]
    for row in sorted(range(len(labels)), key=lambda i: (-nearest[i], i)):
        donor = members[labels[row]]
        if empty and weights[row] > 0 and nearest[row] > 0 and len(donor) > 1:
            donor.remove(row)
            empty.pop(0).append(row)


def updated(p, rows, weights, cluster, old):
    if not cluster:
        return old
    new = mean([rows[i] for i in cluster], [weights[i] for i in cluster], p.bits)
    return (unit_row(new, p.bits) or old) if p.cosine else new


class Stop:
    """Rule 7. Each method says whether the run ends."""

    def __init__(self, p, rows, weights):
        self.p, self.rows, self.weights = p, rows, weights
        self.refilled = self.checked = None
        way = 2.0 ** (-21 if p.bits == 32 else -50) if p.cosine else 0.0
        self.noise = way if p.lab_rule else way * way
        self.limit = math.inf if p.tol is None else p.tol
        if p.tol is not None and not p.lab_rule:
            centre = mean(rows, [1.0] * len(rows), p.bits)
            squares = math.fsum(distance(row, centre) for row in rows)
            self.limit *= squares / (len(rows) * len(centre))
        self.limit = max(self.limit, self.noise)

    def errors(self, labels, centroids):
        return [distance(row, centroids[c]) for row, c in zip(self.rows, labels, strict=True)]

    def at_refill(self, iteration, labels, nearest):
        members = sorted(label for label, w in zip(labels, self.weights, strict=True) if w)
        last, self.refilled = self.refilled, (iteration, members, sum(terms(self.weights, nearest)))
        return last and (self.refilled[2] >= last[2] or last[:2] == (iteration - 1, members))

    def by_movement(self, labels, old, new):
        movements = list(map(distance, old, new))
        movement = math.sqrt(max(movements)) if self.p.lab_rule else math.fsum(movements)
        if self.p.tol is not None or not self.noise < movement <= self.limit:
            return movement <= self.limit
        probes = list(zip(self.errors(labels, new), self.weights, strict=True))
        errors = sorted(e for e, w in probes[:: math.ceil(len(probes) / 255)] if e and w)
        limit = 2e-5 * self.p.k * (errors[(len(errors) - 1) // 2] if errors else 0)
        self.limit = max(limit / 2, self.noise)
        return movement <= limit

    def by_inertia(self, iteration, labels, new):
        if not (self.p.weights or self.p.cosine) or iteration < 16 or iteration.bit_count() > 1:
            return False
        last, self.checked = self.checked, sum(terms(self.weights, self.errors(labels, new)))
        return last is not None and self.checked >= last


def lloyd(p, rows, weights, centroids):
    """The result, with its inertia still exact."""
    iterations, converged, stop = 0, False, Stop(p, rows, weights)
    while not converged and iterations < p.max_iter:
        iterations += 1
        labels, nearest = assign(rows, centroids)
        members = [[i for i, w in enumerate(weights) if w and labels[i] == c] for c in range(p.k)]
        if not p.keep and not all(members):
            converged = stop.at_refill(iterations, labels, nearest)
            refill(members, labels, nearest, weights)
        new = [updated(p, rows, weights, *pair) for pair in zip(members, centroids, strict=True)]
        converged = (
            converged
            or stop.by_movement(labels, centroids, new)
            or stop.by_inertia(iterations, labels, new)
        )
        centroids = new
    labels, nearest = assign(rows, centroids)
    return Result(centroids, labels, sum(terms(weights, nearest)), iterations, converged)


def draw(seed, *counters):
    for counter in counters:
        z = (seed + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        seed = z ^ z >> 31
    return Fraction(seed >> 11, 2**53)


def pick(shares, u):
    target = u * sum(shares)
    return next(row for row, prefix in enumerate(accumulate(shares)) if prefix > target)


def kmeanspp(p, rows, weights, restart):
    def shares(chosen):
        return terms(weights, assign(rows, [rows[i] for i in chosen])[1])

    trials = p.trials or 2 + int(math.log(p.k))
    chosen = [pick(list(map(Fraction, weights)), draw(p.seed, 0, restart, 0, 0))]
    for centre in range(1, p.k):
        if any(now := shares(chosen)):
            drawn = [pick(now, draw(p.seed, 0, restart, centre, t)) for t in range(trials)]
            chosen.append(min(drawn, key=lambda row: sum(shares([*chosen, row]))))
        else:
            chosen.append(next(i for i, w in enumerate(weights) if w and i not in chosen))
    return [rows[i] for i in chosen]


def fit(p):
    def prepared(rows):
        rows = [[rounded(x, p.bits) for x in row] for row in rows]
        return [unit_row(row, p.bits) for row in rows] if p.cosine else rows

    rows, weights = prepared(p.rows), p.weights or [1.0] * len(p.rows)
    if p.start:
        starts = [prepared(p.start)]
    else:
        starts = [kmeanspp(p, rows, weights, restart) for restart in range(p.n_init)]
    best = min((lloyd(p, rows, weights, start) for start in starts), key=lambda run: run.inertia)
    best.inertia = float(best.inertia)
    return best
