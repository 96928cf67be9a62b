"""The seq engine against the contract in exact fractions. This checks what all engines share."""

import math
import random
import subprocess

import pytest
from contract import Problem, Result, fit

pytestmark = pytest.mark.parametrize("bits", [32, 64])


def line_of(p):
    words = [p.bits, len(p.rows), len(p.rows[0]), p.k, p.seed, p.trials, p.n_init, p.max_iter]
    words += [-1e300 if p.tol is None else p.tol, int(p.lab_rule), int(p.keep), int(p.cosine)]
    for table in (p.rows, p.start or [], [p.weights or []]):
        values = [float(value).hex() for row in table for value in row]
        words += [len(values), *values]
    return " ".join(map(str, words))


def result_of(line, d):
    centroids, labels, inertia, iterations, converged = line.split("|")
    values = [float.fromhex(word) for word in centroids.split()]
    return Result(
        [values[i : i + d] for i in range(0, len(values), d)],
        [int(word) for word in labels.split()],
        float.fromhex(inertia),
        int(iterations),
        converged == "1",
    )


@pytest.fixture
def check(bin_dir):
    """check(count, make) compares the problems that make(generator) gives for that many seeds."""

    def compare(count, make):
        problems = [make(random.Random(seed)) for seed in range(count)]
        text = "\n".join(map(line_of, problems))
        lines = subprocess.check_output([bin_dir / "test-library-driver"], input=text, text=True)
        for seed, (p, line) in enumerate(zip(problems, lines.splitlines(), strict=True)):
            assert result_of(line, len(p.rows[0])) == fit(p), f"seed {seed}: {p}"

    return compare


def table(n, d, value):
    return [[value() for _ in range(d)] for _ in range(n)]


def noise(rng, n, d):
    return table(n, d, lambda: rng.gauss(0, 1))


def some_weights(rng, n, k):
    """None half of the time. The first k are never 0."""
    weights = [rng.uniform(0.1, 3) if i < k or rng.random() < 0.8 else 0.0 for i in range(n)]
    return rng.choice([None, weights])


def one_mean(rows, bits, weights=None):
    return Problem(rows, 1, bits, [[0.0] * len(rows[0])], weights, max_iter=1)


def exponents(bits):
    return (-149, 126) if bits == 32 else (-1074, 330)


@pytest.mark.parametrize("weighted", [False, True])
def test_means_over_any_range_of_magnitudes(check, bits, weighted):
    def make(rng):
        least, most = exponents(bits)
        span = rng.choice([0, 20, 70, 100, most - least])
        low = rng.choice([least, most - span, rng.randint(least, most - span)])
        n = rng.randint(1, 40)
        rows = table(n, 4, lambda: math.ldexp(rng.uniform(-2, 2), low + rng.randint(0, span)))
        weight_low, weight_high = rng.choice([(0, 0), (-30, 30), (-1074, -1050), (-1074, 164)])
        weights = [math.ldexp(1 + rng.random(), rng.randint(weight_low, weight_high)) for _ in rows]
        return one_mean(rows, bits, weights if weighted else None)

    check(200, make)


@pytest.mark.parametrize("weighted", [False, True])
def test_means_on_a_tie_or_next_to_one(check, bits, weighted):
    """Two neighbours tie. A far smaller third term, which takes more digits, breaks the tie."""

    def make(rng):
        least, most = exponents(bits)
        precision = 24 if bits == 32 else 53
        exponent = rng.choice([least, least + 2, 0, most - precision])
        whole = rng.choice(
            [0, 1, 2**precision - 2, rng.getrandbits(precision - 1) + 2 ** (precision - 1) - 1]
        )
        unit = rng.choice([-1, 1]) * math.ldexp(1, exponent)
        nudge = rng.choice([-1, 0, 1]) * math.ldexp(
            1, max(exponent - rng.choice([9, 60, 900]), least)
        )
        rows = [[whole * unit], [(whole + 1) * unit], [nudge], [0.0]]
        return one_mean(rows, bits, [0.5 * rng.choice([1, 4])] * 4 if weighted else None)

    check(300, make)


def test_sums_that_cancel(check, bits):
    def make(rng):
        large = table(5, 2, lambda: rng.gauss(0, 1e30))
        return one_mean(large + noise(rng, 3, 2) + [[-x for x in row] for row in large], bits)

    check(20, make)


def test_whole_fits_with_either_stop_rule(check, bits):
    def make(rng):
        n, d, k = rng.randint(6, 50), rng.choice([1, 2, 7, 8, 9, 21]), rng.randint(1, 5)
        p = Problem(noise(rng, n, d), k, bits, noise(rng, k, d), some_weights(rng, n, k))
        p.tol, p.lab_rule = rng.choice([0, 0.01, 0.1, 0.5]), rng.random() < 0.5
        p.max_iter, p.cosine = rng.choice([0, 1, 3, 20, 20]), rng.random() < 0.25
        return p

    check(120, make)


def test_the_default_stop_rule(check, bits):
    """A few outliers that hardly move leave it something other than a movement of 0 to stop on."""

    def make(rng):
        n, k = rng.choice([30, 260]), rng.randint(2, 4)
        rows = noise(rng, n, 1)
        weights = [rng.choice([0.0, 1e-6, 1e-3, 1.0]) if i >= k else 1.0 for i in range(n)]
        return Problem(rows, k, bits, noise(rng, k, 1), weights, tol=None, max_iter=40)

    check(30, make)


def test_runs_that_only_cycle(check, bits):
    def make(rng):
        directions = noise(rng, rng.randint(1, 3), 2)
        cosine = rng.random() < 0.5
        rows = [[x * (1 + i * cosine) for x in rng.choice(directions)] for i in range(12)]
        p = Problem(rows, 5, bits, weights=some_weights(rng, 12, 5), seed=rng.getrandbits(64))
        p.tol, p.cosine, p.keep, p.max_iter = rng.choice([0, None]), cosine, rng.random() < 0.3, 300
        assert fit(p).iterations <= 5
        return p

    check(60, make)


def test_a_movement_equal_to_the_limit_stops_the_run(check, bits):
    def make(rng):
        lab_rule = rng.random() < 0.5
        tol = 3.0 if lab_rule else 2.25  # a step of 3, and a variance of 4
        tol = rng.choice([tol, math.nextafter(tol, 0)])
        return Problem([[1.0], [5.0]], 1, bits, [[0.0]], tol=tol, lab_rule=lab_rule)

    check(20, make)


def test_empty_clusters_among_ties_and_duplicates(check, bits):
    def make(rng):
        k, d = rng.randint(2, 7), rng.randint(1, 2)
        n = k + rng.randint(0, 12)
        rows = table(n, d, lambda: rng.randint(0, 4) * 0.3)
        start = table(k, d, lambda: rng.choice([0, 0.6, 1.2, 9, 50]))
        return Problem(rows, k, bits, start, some_weights(rng, n, k), keep=rng.random() < 0.2)

    check(400, make)


def test_kmeanspp_and_restarts(check, bits):
    def make(rng):
        k, d = rng.randint(1, 8), rng.randint(1, 3)
        n = k + rng.randint(0, 25)
        rows = rng.choice([noise(rng, n, d), table(n, d, lambda: rng.randint(0, 2))])
        p = Problem(rows, k, bits, weights=some_weights(rng, n, k), seed=rng.getrandbits(64))
        p.trials, p.n_init, p.max_iter = (
            rng.choice([0, 1, 5]),
            rng.randint(1, 3),
            rng.choice([0, 2]),
        )
        return p

    check(150, make)
