"""The results of bench/cpu.py as Markdown."""

import statistics
from typing import Any

Row = dict[str, Any]

TITLES = {
    "lloyd": "Lloyd",
    "seeding": "Greedy k-means++",
    "more": "Large k, float64, and clustered data run to convergence",
    "sweep": "Neighbouring shapes",
    "threads": "Threads",
}


def lead(row: Row) -> float | None:
    """The fastest peer's time over ours."""
    peers = dict(row["seconds"])
    ours = peers.pop("keymeans", None)
    return min(peers.values()) / ours if ours and peers else None


def cells(table: str, name: str, row: Row) -> dict[str, str]:
    found = {"task": name, "n": f"{row['n']:,}"}
    if table == "more":
        found["iterations"] = str(row["iterations"])
    for who, seconds in row["seconds"].items():
        found[who] = f"{seconds:.3g}"
        if table == "threads":
            found[who] += f" ({row['seconds']['1'] / seconds:.1f}×)"
    if ratio := lead(row):
        found["lead"] = f"**{ratio:.1f}×**"
    if table in ("lloyd", "more"):
        found["peak MB"] = f"{row['peak'] / 1e6:,.0f}"
    return found


def section(table: str, rows: dict[str, Row]) -> str:
    body = [cells(table, name, row) for name, row in rows.items()]
    columns = [*max(body, key=len).keys()]
    grid = [columns, ["---"] * len(columns)] + [[row.get(c, "") for c in columns] for row in body]
    machines = " and ".join(sorted({row["machine"] for row in rows.values()}))
    lines = [f"### {TITLES[table]}", "", f"Seconds on {machines}.", ""]
    lines += [f"| {' | '.join(line)} |" for line in grid]
    leads = [ratio for row in rows.values() if (ratio := lead(row))]
    if leads and table != "more":
        lines += [
            "",
            f"The geometric mean of the leads is {statistics.geometric_mean(leads):.1f}×.",
        ]
    return "\n".join(lines)


def markdown(results: dict[str, dict[str, Row]]) -> str:
    return "\n\n".join(section(table, results[table]) for table in TITLES if table in results)
