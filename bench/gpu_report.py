"""Writes bench/gpu.py's results into the tables of docs/performance.md, and draws its chart."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import matplotlib
from lab_runs import Record, figure, table
from matplotlib.figure import Figure
from report import fill, write_whole
from report_charts import COLOURS, STYLE

DOCS = Path(__file__).resolve().parent.parent / "docs"

Columns = dict[str, Callable[[Record], object]]


def show(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "**no**"
    if isinstance(value, int):
        return f"{value:,}"
    return figure(value) if isinstance(value, float) else "" if value is None else str(value)


def tabulate(rows: list[Record], columns: Columns) -> str:
    return table(list(columns), [[show(cell(row)) for cell in columns.values()] for row in rows])


def field(name: str) -> Callable[[Record], object]:
    return lambda row: row.get(name)


def timed(rows: list[Record]) -> Columns:
    def peer(name: str) -> Callable[[Record], object]:
        return lambda row: row["peers"].get(name)

    peers = {name: peer(name) for row in rows for name in row["peers"]}
    return {"ms an iteration": field("task"), **peers, "keymeans": field("ms")}


def lloyd(rows: list[Record]) -> str:
    speed = timed(rows) | {"with 100 added": field("offset_ms")}
    checks: Columns = {
        "task": field("task"),
        "n": field("n"),
        "wrong labels": field("wrong"),
        "with 100 added": field("offset_wrong"),
        "working memory, MB": lambda row: row["bytes"] / 1e6,
    }
    return f"{tabulate(rows, speed)}\n\n{tabulate(rows, checks)}"


def fields(**names: str) -> Callable[[list[Record]], str]:
    """A table of those of the named fields that were measured."""
    return lambda rows: tabulate(
        rows,
        {title: field(name) for name, title in names.items() if any(name in row for row in rows)},
    )


def types(rows: list[Record]) -> str:
    def pair(name: str, key: str, unit: float) -> Callable[[Record], object]:
        return lambda row: " / ".join(figure(one[key] / unit) for one in row[name])

    names = ["float16", "bfloat16", "int8", "uint8"]
    speed = {"ms an iteration": field("task")} | {name: pair(name, "ms", 1) for name in names}
    memory = {"working memory, MB": field("task")} | {
        name: pair(name, "bytes", 1e6) for name in ("float16", "uint8")
    }
    same = {"same bits": field("same")}
    return f"{tabulate(rows, speed | same)}\n\n{tabulate(rows, memory)}"


def sweep(rows: list[Record]) -> str:
    def grid(corner: str, cell: Callable[[Record], float]) -> str:
        cells: dict[str, dict[str, list[str]]] = {}
        for row in rows:
            k, d = row["task"].removesuffix(" blobs").split("-")
            cells.setdefault(d, {}).setdefault(k, []).append(figure(cell(row)))
        lines = [[d, *map(" / ".join, by_k.values())] for d, by_k in cells.items()]
        return table([corner, *next(iter(cells.values()))], lines)

    parts = [grid("ms an iteration", lambda row: float(row["ms"]))]
    if peers := list(rows[0]["peers"]):
        parts.append(f"How many times as long the fastest of {' and '.join(peers)} takes:")
        parts.append(grid("", lambda row: float(min(row["peers"].values()) / row["ms"])))
    return "\n\n".join([*parts, f"Wrong labels: {sum(row['wrong'] for row in rows)}."])


def transfers(rows: list[Record]) -> str:
    sized = [row | {"gb": row["bytes"] / 1e9} if "bytes" in row else row for row in rows]
    titles = {"rate": "GB/s", "gb": "device memory, GB", "wrong": "wrong in the last 100,000 rows"}
    return fields(what="transfer", **titles)(sized)


TABLES: dict[str, Callable[[list[Record]], str]] = {
    "lloyd": lloyd,
    "bits": fields(
        task="task",
        repeats="two runs agree",
        thrust="agrees with thrust",
        thrust_n="on this many rows",
    ),
    "seeding": fields(task="task", ms="ms"),
    "variants": fields(
        task="ms an iteration",
        ms="float32",
        float64_ms="float64",
        weighted_ms="weighted",
        tenfold_ms="10 × the points",
        wrong="wrong labels",
    ),
    "types": types,
    "nearest": fields(
        task="ms", predict="predict", m8="8 nearest", m32="32 nearest", same="equals `seq`"
    ),
    "sweep": sweep,
    "huge_k": lambda rows: tabulate(rows, timed(rows) | {"n": field("n"), "wrong": field("wrong")}),
    "batches": fields(
        task="problems × n × d, k",
        fit="fit",
        flashlib_ms="FlashLib float16, ms",
        ms="keymeans, ms",
        same="equals separate fits",
    ),
    "transfers": transfers,
}


def block(name: str) -> Callable[[Record], str]:
    def text(results: Record) -> str:
        if not results.get(name, {}).get("rows"):
            return "Not measured."
        section = results[name]
        versions = ", ".join(
            f"{package} {number}" for package, number in section["versions"].items()
        )
        return f"{TABLES[name](section['rows'])}\n\nOn an {section['card']}, with {versions}."

    return text


def chart(section: Record) -> Figure:
    rows = section["rows"]
    names = ["keymeans", *rows[0]["peers"]]
    drawing = Figure(figsize=(9.5, 3.8), layout="constrained")
    axes = drawing.subplots()
    width = 0.85 / len(names)
    for i, name in enumerate(names):
        times = [row["peers"].get(name, row["ms"]) for row in rows]
        places = [x + (i - (len(names) - 1) / 2) * width for x in range(len(rows))]
        colour = COLOURS[(4, 0, 1, 6, 2)[i]]
        bars = axes.bar(places, times, width, label=name, color=colour)
        axes.bar_label(bars, [f"{ms:.2g}" if ms < 10 else f"{ms:.0f}" for ms in times], fontsize=7)
    axes.set_xticks(range(len(rows)), [f"{row['task']}\nn = {row['n']:,}" for row in rows])
    axes.set(yscale="log", ylabel="ms an iteration (lower is better)", title=section["card"])
    axes.legend(ncols=len(names), loc="upper left")
    return drawing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = json.loads(parser.parse_args().results.read_text())
    page = DOCS / "performance.md"
    blocks = {name: block(name) for name in TABLES}
    write_whole(page, fill(page.read_text(encoding="utf-8"), results, blocks))
    with matplotlib.rc_context(STYLE):
        chart(results["lloyd"]).savefig(
            DOCS / "images/performance.svg", metadata={"Date": None, "Creator": None}
        )


if __name__ == "__main__":
    main()
