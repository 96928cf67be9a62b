"""The page that --report writes."""

import html
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from harness import blobs, customers, tool_fixture  # noqa: F401

# Loads the report in a frame, and leaves what the browser made of it in its own body.
VIEWER = """<!DOCTYPE html><body><script>
function look(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    tags: all("*").map(element => element.localName),
    attributes: all("*").flatMap(element => element.getAttributeNames()),
    links: all("a").map(link => link.getAttribute("href")),
    cards: all(".cluster").map(card => getComputedStyle(card).borderLeftColor),
    plots: all("svg").map(plot => plot.getBoundingClientRect().width),
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  });
}
</script><iframe src="report.html" width="700" height="900" onload="look(this)"></iframe>"""


def open_in_browser(tool):
    if not shutil.which("chromium"):
        pytest.skip("no chromium")
    tool.write("viewer.html", VIEWER)
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",  # which cannot start as root
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={tool.folder / 'browser'}",
        "--dump-dom",
        (tool.folder / "viewer.html").as_uri(),
    ]
    dump = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dump, re.S)[1]))


def rows_of(page, kind):
    """The cells of the rows of one class, for each cluster."""
    cards = page.decode().split('<section class="cluster"')[1:]
    rows = [re.findall(f'<tr class="{kind}"><td>(.*)', card) for card in cards]
    return [[re.sub("</?bdi.*?>", "", row).split("<td>") for row in card] for card in rows]


def stabilities(page):
    return [float(x) for x in re.findall(rb">(?:stable|shifting|unstable) ([\d.]+)", page)]


def test_a_raw_table_gives_the_labelled_table_and_a_page_that_a_browser_shows(tool):
    texts = ["<script>document.title=1</script>", '"><img src=x.png>', "</svg><b>&amp;é"]
    table = customers(300).rename(columns={"spend": texts[0], "region": texts[1]})
    table[texts[1]] = table[texts[1]].replace("north", texts[2])
    tool.write("<i>.csv", table.to_csv(index=False))
    tool.run("fit <i>.csv --drop-missing --standardize -o labelled.csv --report report.html")
    labelled = pd.read_csv(tool.folder / "labelled.csv")
    pd.testing.assert_frame_equal(labelled.drop(columns="cluster"), table)
    assert set(labelled.cluster) == {-1, 0, 1, 2}

    seen = open_in_browser(tool)
    assert seen["title"] == "Clusters of <i>.csv"
    for text in [*texts, "Chose k = 3", "stable 1.00", 'left out as identifiers: "customer_id"']:
        assert text in seen["text"]
    assert not {"script", "img", "link", "iframe"} & set(seen["tags"])
    assert not [name for name in seen["attributes"] if name == "src" or name.startswith("on")]
    assert set(seen["links"]) == {"#cluster-0", "#cluster-1", "#cluster-2"}
    assert len(set(seen["cards"])) == 3 and len(seen["plots"]) == 2 and min(seen["plots"]) > 500
    assert seen["fetched"] == 0 and not seen["overflows"]


@pytest.mark.parametrize("options", ["", "--max-size 130"])
def test_the_typical_and_the_odd_rows(tool, options):
    table = customers(400)
    tool.write("t.csv", "A title\n" + table.to_csv(index=False))
    fit = "fit t.csv -k 3 --drop-missing --labels l --report r.html"
    centroids = np.array(tool.json(fit, options)["centroids"])
    labels, page = np.array(tool.labels("l")), tool.read("r.html")
    distances = np.linalg.norm(table[["spend", "visits", "age"]] - centroids[labels], axis=1)
    for cluster in range(3):
        order = [i for i in distances.argsort() if labels[i] == cluster]
        for kind, expected in ("typical", order[:3]), ("odd", order[:-4:-1]):
            rows = rows_of(page, kind)[cluster]
            assert [int(row[1]) for row in rows] == [i + 3 for i in expected]
            assert [float(row[2]) for row in rows] == pytest.approx(distances[expected], rel=0.01)
            assert [row[4] for row in rows] == list(table.name[expected])


def test_what_a_report_gives_away(tool):
    (tool.folder / "secret").mkdir()
    tool.write("secret/t.csv", customers(60).to_csv(index=False))
    tool.write("secret/start.csv", "A title\nspend,visits,age\n500,2,25\n6000,5,65\n")
    fit = "fit secret/t.csv secret/t.csv --init secret/start.csv --drop-missing --report -"
    page = tool.run(fit)
    assert b"Customer, " in page and b"north" in page
    assert 'may also quote "customer_id", "name", "region"; --exclude' in tool.notes
    assert b">t.csv: left out" in page and b">start.csv: passed" in page and b"secret" not in page
    page = tool.run(fit, "--exclude name,region")
    assert b"Customer, " not in page and b"north" not in page
    assert 'may also quote "customer_id";' in tool.notes


def test_stability_is_the_overlap_with_other_seeds(tool):
    points = np.random.default_rng(0).random((300, 3))
    points[:30] = 9
    tool.write("t.npy", points)
    fit = "fit t.npy -k 7 --no-refine"
    runs = [np.array(tool.run(fit, "--labels - --seed", seed).split(), int) for seed in range(6)]
    own, *others = (labels[:, None] == np.arange(7) for labels in runs)
    jaccard = [
        (own[:, :, None] & other[:, None]).sum(0) / (own[:, :, None] | other[:, None]).sum(0)
        for other in others
    ]
    expected = np.max(jaccard, axis=2).mean(0)
    assert expected.min() < 0.7 and expected.max() > 0.8
    assert stabilities(tool.run(fit, "--report -")) == pytest.approx(expected, abs=0.0051)


def test_a_large_table_in_shards_on_any_engine(tool):
    points = blobs(60000, 3, 4, seed=1)
    for name, part in ("t.npy", points), ("a.npy", points[:777]), ("b.npy", points[777:]):
        tool.write(name, part)
    page = tool.run("fit t.npy -k 4 --report -")
    assert page == tool.run("fit t.npy -k 4 --report - --engine seq --verbose")
    assert b"sample of 20000 rows" in page and stabilities(page) == [1] * 4 and len(page) < 200_000
    sharded = tool.run("fit a.npy b.npy -k 4 --report -")
    for whole, split in zip(rows_of(page, "odd"), rows_of(sharded, "odd"), strict=True):
        name, row = split[0][1].split(": ")
        assert int(row) + 777 * (name == "b.npy") == int(whole[0][1])


def test_wide_sparse_rows(tool):
    random = np.random.default_rng(0)

    def documents(name, n, scale):
        with (tool.folder / name).open("w") as file:
            for i in range(n):
                topic = 10 * (i % 3) + np.arange(1, 6)
                terms = [*topic, *np.unique(random.integers(100, 20000, 5))]
                print(0, *(f"{term}:{scale}" for term in terms), "20000:0", file=file)

    documents("t.svm", 300, 1)
    summary = tool.run("fit t.svm -k 2..4 --model m --report r.html")
    # Rows of one topic are the root of 10 apart, and those of two the root of 20.
    assert b"Chose k = 3 from 2 to 4. Its silhouette is 0.29" in summary
    assert re.search(rb"- f21 +very high: 1 against 0.333 overall", summary)
    page = tool.read("r.html")
    assert stabilities(page) == [1] * 3 and b"k = 3, 300 points<" in page
    for scale in (1, 9):
        documents("new.svm", 60, scale)
        drift = tool.json("predict new.svm --model m")["drift"]
        assert drift["fitted_median"] == pytest.approx(5**0.5, rel=0.03)
        assert drift["warned"] == (scale > 1)


@pytest.mark.parametrize(
    ("points", "options"),
    [
        ([[1, 1, 1]] * 3, "-k 2"),
        ([[1], [2]], "-k 1"),
        ([[1e100, 0, 1e-300], [-1e100, 0, 0], [5, 0, 0]], "-k 2"),
        (blobs(300, 300, 3), "-k 60 --metric cosine --no-refine"),
    ],
)
def test_reports_of_odd_tables(tool, points, options):
    tool.write("t.npy", np.array(points, float))
    summary = tool.run("fit t.npy --model m --report fit.html", options)
    for text in (summary, tool.read("fit.html"), tool.run("predict t.npy --model m --report -")):
        assert b"cluster" in text and not re.search(rb"\b(nan|inf)\b", text)
