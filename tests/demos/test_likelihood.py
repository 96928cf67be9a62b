"""demo-likelihood's densities against SciPy, and its fits against the truth and against iminuit."""

import csv
import functools
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

PROGRAM = "demo-likelihood"
SEQ = ["--engine", "seq"]


def two_sided(peak, left, right):
    return lambda x: stats.norm.pdf((x - peak) / np.where(x < peak, left, right))


# What the model file says, the range, and the shape up to a factor.
DENSITIES = [
    ("gaussian(x, 1, 0.7)", -1, 2, stats.norm(1, 0.7).pdf),
    ("gaussian(x, 0, 1)", 12, 13, stats.norm.pdf),
    ("gaussian(x, 0, 1)", -13, -12, stats.norm.pdf),
    ("asymmetric_gaussian(x, 0.5, 0.3, 1.1)", -1, 2, two_sided(0.5, 0.3, 1.1)),
    ("asymmetric_gaussian(x, 0.5, 0.3, 1.1)", 1, 2, two_sided(0.5, 0.3, 1.1)),
    ("breit_wigner(x, 91.2, 2.5)", 60, 120, stats.cauchy(91.2, 1.25).pdf),
    ("crystal_ball(x, 1, 0.5, 1.2, 3)", -4, 2, stats.crystalball(1.2, 3, 1, 0.5).pdf),
    ("crystal_ball(x, 1, 0.5, 1.2, 3)", -4, -2, stats.crystalball(1.2, 3, 1, 0.5).pdf),
    ("crystal_ball(x, 0, 1, -0.8, 2)", -2, 7, lambda x: stats.crystalball.pdf(-x, 0.8, 2)),
    ("crystal_ball(x, 0, 1, 1, 1)", -9, -1, lambda x: 1 / x),
    ("argus(x, 5.29, -20)", 5.2, 5.29, stats.argus(40**0.5, scale=5.29).pdf),
    ("argus(x, 2, -20)", 0, 1, stats.argus(40**0.5, scale=2).pdf),
    ("argus(x, 2, -0.5)", 0, 2, stats.argus(1, scale=2).pdf),
    ("argus(x, 1, 3)", 0, 1, lambda x: x * np.sqrt(1 - x * x) * np.exp(-3 * x * x)),
    ("polynomial(x)", -3, 4, np.ones_like),
    ("polynomial(x, 0.2, -0.1, 0.05)", -1, 3, np.polynomial.Polynomial([1, 0.2, -0.1, 0.05])),
    ("polynomial(x, -0.0125)", 100, 110, lambda x: x - 80),
    ("chi_square(x, 2)", 0, 9, stats.chi2(2).pdf),
    ("chi_square(x, 7.5)", 1, 30, stats.chi2(7.5).pdf),
    ("chi_square(x, 1)", 90, 100, stats.chi2(1).pdf),
    ("chi_square(x, 400)", 350, 460, stats.chi2(400).pdf),
]


def write_product(densities):
    """A model of one species, with a variable for each density."""
    lines = [f"variable x{i} in [{low}, {high}]" for i, (_, low, high, _) in enumerate(densities)]
    factors = [text.replace("(x", f"(x{i}") for i, (text, *_) in enumerate(densities)]
    lines += ["constant n = 1", "species n: " + " * ".join(factors)]
    Path("m.model").write_text("\n".join(lines))


def area(shape, low, high):
    return integrate.quad(shape, low, high, epsabs=0, epsrel=1e-12, limit=200)[0]


@pytest.mark.parametrize("densities", [DENSITIES[:10], DENSITIES[10:]], ids=["peaks", "others"])
def test_densities_agree_with_scipy(tool, target, densities):
    write_product(densities)
    rng = np.random.default_rng(1)
    columns = [rng.uniform(low, high, 1000) for _, low, high, _ in densities]
    np.save("events.npy", np.column_stack(columns))
    expected = 1 - sum(
        np.log(shape(x) / area(shape, low, high)).sum()
        for x, (_, low, high, shape) in zip(columns, densities, strict=True)
    )
    total = float(tool("evaluate", "m.model", "events.npy", *target))
    assert total == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("density", DENSITIES, ids=lambda density: density[0])
def test_generated_events_follow_the_density(tool, density):
    _, low, high, shape = density
    write_product([density])
    tool("generate", "m.model", "--events", 4000, "-o", "events.npy")
    counts, edges = np.histogram(np.load("events.npy"), 8, (low, high))
    shares = np.array([area(shape, *edges[i : i + 2]) for i in range(8)]) / area(shape, low, high)
    assert counts.sum() == 4000
    assert np.all(abs(counts - 4000 * shares) < 4.5 * np.sqrt(4000 * shares) + 1)


@pytest.fixture
def four_species(repo_dir):
    return repo_dir / "demos" / "likelihood" / "four-species.model"


def declared(model):
    """{name: (start, low, high)}"""
    found = re.findall(r"parameter (\w+) = (\S+) in \[(\S+), (\S+)\]", model.read_text())
    return {name: tuple(map(float, numbers)) for name, *numbers in found}


def fit(tool, model, events, *options):
    """{name: (value, error)}"""
    rows = csv.reader(tool("fit", model, events, "-o", "-", *options).splitlines()[1:])
    return {name: (float(value), float(error or "nan")) for name, value, error in rows}


def test_engines_agree_to_1e_12_and_threads_to_the_bit(tool, target, four_species):
    tool("generate", four_species, "-o", "events.npy")
    evaluate = ["evaluate", four_species, "events.npy"]
    total = tool(*evaluate, *target)
    assert float(total) == pytest.approx(float(tool(*evaluate, *SEQ)), rel=1e-12)
    assert tool(*evaluate, *target, OMP_NUM_THREADS="3") == total


def four_species_likelihood(events, names):
    """The model written out again, with no help from the tool."""
    ranges = [(0, 1), (-1, 1), (-1, 1)]
    cached = functools.lru_cache(256)

    @cached
    def peak(v, mean, left, right):
        (low, high), x = ranges[v], events[:, v]
        halves = left * special.erf((mean - low) / left / 2**0.5)
        halves += right * special.erf((high - mean) / right / 2**0.5)
        t = (x - mean) / np.where(x < mean, left, right)
        return np.exp(-t * t / 2) / (halves * (np.pi / 2) ** 0.5)

    @cached
    def polynomial(v, *coefficients):
        shape = np.polynomial.Polynomial([1, *coefficients])
        return shape(events[:, v]) / shape.integ(lbnd=ranges[v][0])(ranges[v][1])

    @cached
    def breit_wigner(mean, width):
        inside = np.diff(stats.cauchy.cdf([-1, 1], mean, width / 2))
        return stats.cauchy.pdf(events[:, 1], mean, width / 2) / inside

    @cached
    def argus(slope):
        room = 1 - events[:, 0] ** 2
        return 3 * events[:, 0] * room**0.5 * np.exp(slope * room) / special.hyp1f1(1.5, 2.5, slope)

    def gaussian(v, mean, sigma):
        return peak(v, mean, sigma, sigma)

    def likelihood(values):
        p = dict(zip(names, values, strict=True))

        def of(prefix):
            return [value for name, value in p.items() if name.startswith(prefix)]

        a = p["a_core"] * gaussian(0, *of("a_core_"))
        a += (1 - p["a_core"]) * gaussian(0, *of("a_tail_"))
        total = p["a"] * a * peak(1, *of("a_y")) * peak(2, *of("a_z"))
        total += (
            p["b"] * gaussian(0, *of("b_x")) * breit_wigner(*of("b_y")) * gaussian(2, *of("b_z"))
        )
        total += (
            p["c"] * argus(p["c_slope"]) * polynomial(1, *of("c_y")) * polynomial(2, *of("c_z"))
        )
        total += p["d"] * polynomial(0, *of("d_x")) * gaussian(1, *of("d_y")) * peak(2, *of("d_z"))
        return sum(p[name] for name in "abcd") - np.log(total).sum()

    return likelihood


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def four_species_fit(request, tool, four_species):
    """5,000 events, a quarter of the model's yields, fitted from values 3% too small."""
    tool("generate", four_species, "--events", 5000, "--seed", 1, "-o", "events.npy")
    start = re.sub(
        r"(parameter \w+ = )(\S+)",
        lambda found: f"{found[1]}{0.97 * float(found[2])}",
        four_species.read_text(),
    )
    Path("m.model").write_text(start)
    truth = {
        name: v / 4 if name in "abcd" else v for name, (v, *_) in declared(four_species).items()
    }
    return truth, fit(tool, "m.model", "events.npy", "--device", request.param)


def test_the_four_species_are_recovered(four_species_fit):
    truth, fitted = four_species_fit
    pulls = np.array([(value - truth[name]) / error for name, (value, error) in fitted.items()])
    assert len(pulls) == 35
    assert np.all(abs(pulls) < 3.5), pulls
    assert 0.65 < np.sqrt(np.mean(pulls**2)) < 1.35, pulls


def test_the_four_species_agree_with_iminuit(four_species_fit, four_species):
    iminuit = pytest.importorskip("iminuit")
    truth, fitted = four_species_fit
    likelihood = four_species_likelihood(np.load("events.npy"), list(truth))
    minuit = iminuit.Minuit(likelihood, list(truth.values()), name=list(truth))
    minuit.errordef, minuit.tol = minuit.LIKELIHOOD, 0.01
    minuit.limits = [limits for _, *limits in declared(four_species).values()]
    assert minuit.migrad().valid

    # The search's own steps, bent by the limits, are too coarse for the polynomials' correlations.
    minuit = iminuit.Minuit(likelihood, list(minuit.values))
    minuit.errordef, minuit.strategy = minuit.LIKELIHOOD, 2
    assert minuit.migrad().hesse().accurate
    values, errors = np.array(list(fitted.values())).T
    assert np.max(abs(values - minuit.values) / errors) < 0.02
    np.testing.assert_allclose(errors, minuit.errors, rtol=0.02)


GAUSSIAN = """variable x in [-1000, 1000]
parameter n = 10
parameter mean = 0
parameter sigma = 20 in [0.001, inf]
species n: gaussian(x, mean, sigma)
"""


def write_gaussian(model=GAUSSIAN):
    x = np.random.default_rng(2).normal(7, 3, 500)
    Path("m.model").write_text(model)
    np.savetxt("events.csv", x, header="x", comments="")
    return x


def test_a_gaussian_fit_has_the_textbook_answer(tool, target):
    x = write_gaussian()
    expected = {
        "n": (500, 500**0.5),
        "mean": (x.mean(), x.std() / 500**0.5),
        "sigma": (x.std(), x.std() / 1000**0.5),
    }
    fitted = fit(tool, "m.model", "events.csv", *target)
    for name, (value, error) in expected.items():
        assert fitted[name][0] == pytest.approx(value, abs=0.01 * error)
        assert fitted[name][1] == pytest.approx(error, rel=1e-3)


def test_a_parameter_at_its_limit_has_no_error(tool):
    write_gaussian(GAUSSIAN.replace("mean = 0", "mean = 0 in [-1, 6]"))
    assert re.search(r"mean +6 +at a limit", tool("fit", "m.model", "events.csv", *SEQ))


def test_a_flat_direction_fails_and_keeps_the_old_files(tool):
    write_gaussian(GAUSSIAN + "parameter twin = 5\nspecies twin: gaussian(x, mean, sigma)")
    Path("old.csv").write_text("old")
    assert '"twin"' in tool.refuses("fit", "m.model", "events.csv", "-o", "old.csv", *SEQ)
    assert Path("old.csv").read_text() == "old"
    assert len(list(Path().iterdir())) == 3


def write_line(parameter):
    """6,000 events with a density in proportion to x - 90."""
    x = 90 + np.sqrt(np.random.default_rng(3).uniform(100, 400, 6000))
    np.save("events.npy", x)
    Path("m.model").write_text(
        f"variable x in [100, 110] parameter n = 5000 parameter {parameter}\n"
        "species n: polynomial(x, a)"
    )
    return x


@pytest.mark.parametrize("start", ["0", "0 in [-1, 1]", "5", "-0.02"])
def test_a_line_that_is_negative_over_its_range_is_found(tool, target, start):
    x = write_line(f"a = {start}")
    root = optimize.minimize_scalar(
        lambda root: -np.log((x - root) / (105 - root)).sum(), bounds=(0, 99), method="bounded"
    ).x
    value, error = fit(tool, "m.model", "events.npy", *target)["a"]
    assert value == pytest.approx(-1 / root, abs=0.02 * error)
    assert error < 2e-4


def test_a_slope_that_only_levels_off_is_no_minimum(tool):
    write_line("a = 1 in [0, inf]")
    assert 'no clear maximum in "a"' in tool.refuses("fit", "m.model", "events.npy", *SEQ)


def test_a_yield_that_falls_to_0_is_named(tool, repo_dir):
    model = repo_dir / "demos" / "likelihood" / "peak.model"
    tool("generate", model, "-o", "events.npy")
    Path("m.model").write_text(model.read_text().replace("5 in [4, 6]", "9 in [0, 10]"))
    message = tool.refuses("fit", "m.model", "events.npy", *SEQ)
    assert message.startswith('demo-likelihood: the yield "signal" fell to 0')


def test_events_outside_the_range_are_counted_and_left_out(tool):
    x = write_gaussian(GAUSSIAN.replace("[-1000, 1000]", "[0, 10]"))
    inside = np.sum((x >= 0) & (x <= 10))
    done = tool.run("fit", "m.model", "events.csv", *SEQ)
    assert f"left out {500 - inside} of 500 events" in done.stderr
    assert f"{inside} events" in done.stdout


def test_the_plot_names_the_variable_and_the_species(tool, repo_dir):
    text = (repo_dir / "demos" / "likelihood" / "peak.model").read_text()
    Path("m.model").write_text("\ufeff" + text.replace("mass", "μ"), newline="\r\n")
    tool("generate", "m.model", "-o", "events.csv")
    tool("fit", "m.model", "events.csv", "--plot", "fit.svg", *SEQ)
    words = set(ElementTree.parse("fit.svg").getroot().itertext())
    assert {"μ", "data", "fit", "signal", "background"} <= words


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("gaussian", "gauss", 'line 5: "gauss" is not one of gaussian, '),
        ("mean, sigma)", "mean)", "line 5: write gaussian(variable, mean, sigma)"),
        ("mean, sigma)", "mean, sigma, 1, 2)", "line 5: write gaussian("),
        ("mean, sigma)", "mean, sigma", 'line 5: expected ")" before the end'),
        ("(x, mean", "(x, mu", 'line 5: no parameter or constant called "mu"'),
        ("(x, mean", "(x, 7", 'line 3: nothing uses "mean"'),
        ("parameter mean", "parameter n", 'line 3: "n" is already defined on line 2'),
        ("parameter mean", "paramter mean", "line 3: expected variable, parameter"),
        ("= 20", "= -1", "line 4: sigma starts at -1, outside its limits"),
        ("= 20 in [0.001, inf]", "= -1", "line 5: at the start values gaussian cannot be"),
        ("= 20", "= 0.01", "events.csv, line 2: at its start values the model is 0 here"),
        ("[-1000, 1000]", "[1, -1]", "line 1: the lower limit"),
        ("[-1000, 1000]", "[0, inf]", "line 1: a variable's range must be finite"),
        ("[-1000, 1000]", "[90, 99]", "no event of events.csv lies within"),
        ("n: ", "n: polynomial(x) * ", "line 5: a product has two densities of x"),
        ("n: ", "n: polynomial(x) + ", "line 5: each term of a sum but the last needs"),
        ("n: ", "n: 0.5 * ", "line 5: a sum's last term"),
        ("n: ", "n: 1.5 * polynomial(x) + ", "line 5: a sum's fractions"),
        ("n: ", "n: 0.5 * polynomial(x, 1) + ", "polynomial cannot be normalised"),
        ("species n: ", "variable y in [0, 1] species n: 0.5 * polynomial(y) + ", "all have"),
        ("n: ", "n: " + "(" * 1000, "at most 32 brackets"),
        ("species n:", "density d =", "has no species"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_in_a_model_are_placed(tool, old, new, words):
    write_gaussian(GAUSSIAN.replace(old, new))
    assert words in tool.refuses("fit", "m.model", "events.csv", *SEQ)


def test_the_benchmark_runs(bench, four_species):
    assert "| reference, an event at a time |" in bench(four_species, "--events", 5000)


def test_the_manual(run_manual):
    assert run_manual() > 0
