"""Writes bench/codebook.py's results into the tables of docs/codebooks.md, and draws its chart."""

import argparse
import json
from functools import partial
from pathlib import Path

import matplotlib
from lab_runs import Record, figure, table
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from report import fill, write_whole
from report_charts import COLOURS, STYLE

DOCS = Path(__file__).resolve().parent.parent / "docs"
DRAWN = {"keymeans": 4, "keymeans, Lloyd": 6, "e-means": 3, "FlashLib": 1}  # and their colours


def ratios(task: Record, row: Record) -> list[float]:
    return [a / b for a, b in zip(row["errors"], task["rows"][0]["errors"], strict=True)]


def tabulate(device: str, results: Record) -> str:
    tasks = results[device]
    cells: dict[str, dict[str, str]] = {}
    for name, task in tasks.items():
        for row in task["rows"]:
            cell = "{} ({:.3f}, {:.3f})".format(figure(row["ms"]), *ratios(task, row))
            cells.setdefault(f"{row['trainer']}: {row['setting']}", {})[name] = cell
    shapes = ["rows × d", *("{:,} × {}".format(*task["shape"]) for task in tasks.values())]
    lines = [[title, *(found.get(name, "") for name in tasks)] for title, found in cells.items()]
    machines = " and ".join(sorted({task["machine"] for task in tasks.values()}))
    versions = sorted({" ".join(v) for task in tasks.values() for v in task["versions"].items()})
    whole = table(["ms (errors)", *tasks], [shapes, *lines])
    return f"{whole}\n\nOn {machines}, with {', '.join(versions)}."


def chart(tasks: Record) -> Figure:
    drawing = Figure(figsize=(9.5, 3.4), layout="constrained")
    panels = drawing.subplots(1, len(tasks), squeeze=False)[0]
    for axes, (name, task) in zip(panels, tasks.items(), strict=True):
        for trainer, colour in DRAWN.items():
            rows = [row for row in task["rows"] if row["trainer"] == trainer]
            points = sorted((row["ms"], ratios(task, row)[1]) for row in rows)
            if points:
                axes.plot(*zip(*points, strict=True), "o-", ms=4, c=COLOURS[colour], label=trainer)
        default = next(row for row in task["rows"] if row["setting"] == "default")
        place = default["ms"], ratios(task, default)[1]
        axes.plot(*place, "*", ms=13, c=COLOURS[DRAWN["keymeans"]], label="its default")
        axes.set(xscale="log", xlabel="ms", title=name)
        axes.xaxis.set(
            major_locator=LogLocator(subs=(1, 3)),
            major_formatter=StrMethodFormatter("{x:.0f}"),
            minor_formatter=NullFormatter(),
        )
        axes.tick_params(labelsize=8)
    panels[0].set_ylabel("held-out error, over Lloyd's")
    drawing.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    drawing.suptitle(next(iter(tasks.values()))["machine"], fontsize=10)
    return drawing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = json.loads(parser.parse_args().results.read_text())
    page = DOCS / "codebooks.md"
    blocks = {device: partial(tabulate, device) for device in ("cuda", "cpu")}
    write_whole(page, fill(page.read_text(encoding="utf-8"), results, blocks))
    with matplotlib.rc_context(STYLE):
        chart(results["cuda"]).savefig(
            DOCS / "images/codebooks.svg", metadata={"Date": None, "Creator": None}
        )


if __name__ == "__main__":
    main()
