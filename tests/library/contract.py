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
        self.noise = 0.0
        if p.cosine and not p.lab_rule:
            self.noise = 2.0 ** (-42 if p.bits == 32 else -100)
        self.enough = p.tol or 0.0
        if p.tol and not p.lab_rule:
            centre = mean(rows, [1.0] * len(rows), p.bits)
            squares = math.fsum(distance(row, centre) for row in rows)
            self.enough *= squares / (len(rows) * len(centre))
        self.limit = math.inf if p.tol is None else max(self.enough, self.noise)

    def at_refill(self, nearest):
        last, self.refilled = self.refilled, sum(terms(self.weights, nearest))
        return last is not None and self.refilled >= last

    def typical_error(self, labels, errors, inertia):
        probes = list(zip(errors, self.weights, strict=True))[:: math.ceil(len(errors) / 255)]
        probes = [(e, w) for e, w in probes if e and w]
        *_, total = accumulate((w for _, w in probes), initial=0.0)
        probes.sort()
        sums = zip(probes, accumulate(w for _, w in probes), strict=True)
        median = next((e for (e, _), before in sums if 2 * before >= total), 0.0)
        if not self.p.weights:
            return median
        pairs = list(zip(labels, self.weights, strict=True))
        *_, weight = accumulate(math.fsum(w for c, w in pairs if c == k) for k in range(self.p.k))
        return min(median, float(inertia) / weight)

    def after_update(self, iteration, labels, old, new):
        movements = list(map(distance, old, new))
        movement = math.sqrt(max(movements)) if self.p.lab_rule else math.fsum(movements)
        errors = [distance(row, new[c]) for row, c in zip(self.rows, labels, strict=True)]
        inertia = sum(terms(self.weights, errors))
        if movement <= self.limit:
            if self.p.tol is None and movement:
                self.enough = 2e-5 * self.p.k * self.typical_error(labels, errors, inertia)
                self.limit = max(self.enough / 2, self.noise)
            if movement <= self.enough:
                return True
        is_due = (
            (self.p.weights or self.p.cosine) and iteration >= 16 and iteration.bit_count() == 1
        )
        if not is_due and movement > self.noise:
            return False
        last, self.checked = self.checked, inertia
        return last is not None and inertia >= last


def lloyd(p, rows, weights, centroids):
    """The result, with its inertia still exact."""
    iterations, converged, stop = 0, False, Stop(p, rows, weights)
    while not converged and iterations < p.max_iter:
        iterations += 1
        labels, nearest = assign(rows, centroids)
        members = [[i for i, w in enumerate(weights) if w and labels[i] == c] for c in range(p.k)]
        if not p.keep and not all(members):
            converged = stop.at_refill(nearest)
            refill(members, labels, nearest, weights)
        new = [updated(p, rows, weights, *pair) for pair in zip(members, centroids, strict=True)]
        converged = converged or stop.after_update(iterations, labels, centroids, new)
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
