"""demo-matrix against LAPACK, through SciPy. A residual is scaled as in LAPACK's own tests, which
accept up to 30; here it must be under 1."""

from pathlib import Path

import numpy as np
import pytest
import scipy.linalg

PROGRAM = "demo-matrix"
FORMS = ["right-two-pass", "right-one-pass", "left"]
EPSILON = np.finfo(float).eps
SEQ = ["--engine", "seq"]


def noise(rows, columns):
    return np.random.default_rng([rows, columns]).standard_normal((rows, columns))


def needs_pivoting(n):
    """Without swaps the first step divides by 0, and later ones by 1e-18."""
    a = noise(n, n)
    np.fill_diagonal(a, 1e-18)
    a[0, 0] = 0
    return a


def norm(a):
    return np.linalg.norm(a, 1)


def save(*matrices):
    for name, matrix in zip("ab", matrices, strict=False):
        np.save(f"{name}.npy", np.array(matrix, dtype=float))
    return ["a.npy", "b.npy"][: len(matrices)]


def compute(tool, command, matrices, *options):
    tool(command, *save(*matrices), "-o", "result.npy", *options)
    return np.load("result.npy")


def factor(tool, a, *options):
    lu = compute(tool, "lu", [a], "--order", "order.npy", *options)
    return lu, np.load("order.npy").ravel().astype(int)


def determinant(tool, a, *options):
    return [float(x) for x in tool("determinant", *save(a), *options).splitlines()[1].split(",")]


def test_arithmetic(tool, target):
    a, b, c = noise(37, 53), noise(53, 37).T, noise(53, 5)
    assert np.array_equal(compute(tool, "add", [a, b], *target), a + b)
    assert np.array_equal(compute(tool, "subtract", [a, b], *target), a - b)
    assert np.array_equal(compute(tool, "scale", [a], "--by", -0.3, *target), a * -0.3)
    assert np.array_equal(compute(tool, "transpose", [a], *target), a.T)
    product = compute(tool, "multiply", [a, c], *target)
    assert np.all(abs(product - a @ c) <= 53 * EPSILON * (abs(a) @ abs(c)))
    assert np.array_equal(product, compute(tool, "multiply", [a, c], *SEQ))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("a", [noise(130, 130), needs_pivoting(67)], ids=["noise", "pivoting"])
def test_lu_agrees_with_lapack(tool, target, form, a):
    n = len(a)
    lu, order = factor(tool, a, "--form", form, *target)
    lower, upper = np.tril(lu, -1) + np.eye(n), np.triu(lu)
    assert norm(lower @ upper - a[order]) / (n * norm(a) * EPSILON) < 1

    permutation, lapack_lower, lapack_upper = scipy.linalg.lu(a)
    assert np.array_equal(order, permutation.argmax(axis=0))
    np.testing.assert_allclose(lower, lapack_lower, rtol=0, atol=1e-11)
    np.testing.assert_allclose(upper, lapack_upper, rtol=0, atol=1e-11)
    assert np.array_equal(lu, factor(tool, a, *SEQ)[0]), "every form and engine gives the same bits"


def test_ties_go_to_the_first_row(tool, target):
    a = scipy.linalg.hadamard(64)
    assert np.array_equal(factor(tool, a, *target)[1], scipy.linalg.lu(a)[0].argmax(axis=0))


def test_solve_and_inverse(tool, target):
    a, b = needs_pivoting(90), noise(90, 3)
    x = compute(tool, "solve", [a, b], *target)
    assert norm(a @ x - b) / (90 * norm(a) * norm(x) * EPSILON) < 1
    np.testing.assert_allclose(x, scipy.linalg.solve(a, b), rtol=0, atol=1e-11 * norm(x))
    inverse = compute(tool, "inverse", [a], *target)
    assert norm(a @ inverse - np.eye(90)) / (90 * norm(a) * norm(inverse) * EPSILON) < 1
    assert np.array_equal(inverse, compute(tool, "inverse", [a], *SEQ))


def test_one_by_one(tool, target):
    assert compute(tool, "solve", [[[4]], [[2]]], *target) == [[0.5]]


@pytest.mark.parametrize("n", [1, 2, 7, 40, 400])
def test_determinant(tool, n):
    a = noise(n, n)
    value, sign, logarithm = determinant(tool, a, *SEQ)
    assert (sign, logarithm) == pytest.approx(tuple(np.linalg.slogdet(a)), rel=1e-12)
    assert value == (sign * np.inf if n == 400 else pytest.approx(scipy.linalg.det(a), rel=1e-12))


def test_bad_scaling_is_neither_overflow_nor_singularity(tool):
    a = np.diag([1e200, 1e200, 1e-200, -1e-200])
    assert determinant(tool, a, *SEQ) == pytest.approx([-1, -1, 0], abs=1e-12)


def test_a_column_of_zeros_is_singular(tool, target):
    a = noise(9, 9)
    a[:, 4] = 0
    assert "column 5" in tool.refuses("inverse", *save(a), *target)


@pytest.mark.parametrize(
    "a",
    [[[0]], [[1, 2], [2, 4]], np.arange(1, 10).reshape(3, 3) / 10, noise(50, 40) @ noise(40, 50)],
)
def test_singular_matrices(tool, a):
    for command in (["lu", "a.npy"], ["inverse", "a.npy"], ["solve", "a.npy", "b.npy"]):
        save(a, np.ones((len(a), 1)))
        assert "a.npy is singular" in tool.refuses(*command, *SEQ, "-o", "result.csv")
    assert not Path("result.csv").exists()
    assert determinant(tool, a, *SEQ) == [0, 0, -np.inf]


@pytest.mark.parametrize(
    "a",
    [[[1, -1, 5], [6, -5, 1], [5, -4, -4]], scipy.linalg.hilbert(13)],
    ids=["rank 2", "Hilbert"],
)
def test_a_matrix_with_fair_pivots_and_no_digits_is_refused(tool, target, a):
    save(a, np.ones((len(a), 1)))
    assert "condition number" in tool.refuses("inverse", "a.npy", *target)
    assert "condition number" in tool.refuses("solve", "a.npy", "b.npy", *target)
    assert "condition number" in tool.run("determinant", "a.npy", *target).stderr


def test_singular_matrices_of_integers_are_all_refused(tool):
    rng = np.random.default_rng(0)
    for n in [3, 4, 5, 8] * 50:
        a = rng.integers(-6, 7, (n, n - 1)) @ rng.integers(-3, 4, (n - 1, n))
        assert "singular" in tool.refuses("inverse", *save(a), *SEQ), a


def test_a_hard_matrix_with_digits_left_is_solved(tool):
    inverse = compute(tool, "inverse", [scipy.linalg.hilbert(11)], *SEQ)
    np.testing.assert_allclose(inverse, scipy.linalg.invhilbert(11), rtol=0.02)


@pytest.mark.parametrize("shape", [(6, 1), (1, 6)], ids=["rows", "columns"])
def test_units_do_not_make_a_matrix_singular(tool, shape):
    a, units = noise(6, 6), np.logspace(100, -100, 6).reshape(shape)
    a[0, 5] = 0
    inverse = compute(tool, "inverse", [a * units], *SEQ)
    np.testing.assert_allclose(inverse * units.T, np.linalg.inv(a), rtol=1e-9)


@pytest.mark.parametrize(
    ("command", "matrices", "words"),
    [
        ("add", [noise(2, 3), noise(3, 2)], "a.npy is 2 x 3 and b.npy is 3 x 2"),
        ("multiply", [noise(2, 3), noise(2, 3)], "a.npy is 2 x 3 and b.npy is 2 x 3"),
        ("solve", [noise(3, 3), noise(2, 1)], "equally many rows"),
        ("lu", [noise(2, 3)], "needs a square matrix, and a.npy is 2 x 3"),
        ("transpose", [[[1, np.nan]]], "column 2"),
        ("add", [[[1, 1e308]], [[1, 1e308]]], "overflows float64 in row 1, column 2"),
        ("lu", [[[1e308, 1e308], [-1e308, 1e308]]], "overflows"),
    ],
)
def test_refusals(tool, command, matrices, words):
    assert words in tool.refuses(command, *save(*matrices), *SEQ)


def test_no_row_or_column_of_text_is_guessed_away(tool):
    Path("a.csv").write_text("1,5,6\n2,7,8\n3,9,4\n")
    assert tool("transpose", "a.csv", *SEQ) == "1,2,3\n5,7,9\n6,8,4\n"
    Path("a.csv").write_text("x;y\n1,5;2\n")
    assert "line 1" in tool.refuses("transpose", "a.csv", *SEQ)
    assert tool("transpose", "a.csv", "--header", "yes", "--decimal", ",", *SEQ) == "1.5\n2\n"


def test_generated_text_reads_back_exactly(tool):
    for name in ("a.csv", "a.npy"):
        tool("generate", "--rows", 5, "--columns", 3, "--seed", 1, "-o", name)
    assert tool("subtract", "a.csv", "a.npy", *SEQ) == "0,0,0\n" * 5
    assert len(np.unique(np.load("a.npy"))) == 15


def test_the_benchmark_runs(bench):
    assert "| LU, left | ⅔ n³ | n² | reference |" in bench("--largest", 32)


def test_the_manual(run_manual):
    assert run_manual() > 0
