"""Turns xlsx and Parquet into CSV, and rows into them, for convert.c: TASK FORMAT SHEET DECIMAL.

Standard input is the original file, standard output the result, and descriptor 3 the rows to
write, a JSON array a line. Standard error gets one note, or what follows the file's name in the
message of a failure.
"""

# ruff: noqa: E402
import sys

# Python puts the user's folder first, where a file could stand in for a module.
sys.path[:] = [folder for folder in sys.path if folder]

import csv
import datetime
import importlib
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

PACKAGES = {"xlsx": "openpyxl", "parquet": "pyarrow"}
SAMPLE_ROWS = 256
OUT = sys.stdout.buffer

Row = list[Any]


class Refusal(Exception):
    """What to say after the file's name."""


def given_rows() -> Iterator[Row]:
    with open(3, "rb") as lines:
        lines.seek(0)
        yield from map(json.loads, lines)


# ---- xlsx ----


def holds_table(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=SAMPLE_ROWS, values_only=True)
    number = re.compile(r"[-+($€£]?[\d.]")
    return sum(any(number.match(str(cell)) for cell in row) for row in rows) > 1


def choose_sheet(book: Any, name: str) -> tuple[Any, str]:
    """The sheet of that name, or the first in sight with rows of numbers, and a note about it."""
    if name:
        for sheet in book.worksheets:
            if sheet.title.casefold() == name.casefold():
                return sheet, ""
        raise Refusal(f' has no sheet "{name}"; it has {", ".join(book.sheetnames)}')
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheet = next(filter(holds_table, shown), (shown or book.worksheets)[0])
    count = len(book.worksheets)
    return sheet, f'read sheet "{sheet.title}" of {count}; --sheet chooses another' * (count > 1)


def cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal or ".")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def read_xlsx(library: Any, name: str, decimal: str) -> str:
    book = library.load_workbook(sys.stdin.buffer, read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones
    sheet, note = choose_sheet(book, name)
    rows = [[cell_text(v, decimal) for v in row] for row in sheet.iter_rows(values_only=True)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    with open(OUT.fileno(), "w", encoding="utf-8", newline="", closefd=False) as text:
        csv.writer(text, lineterminator="\n").writerows(
            row + [""] * (width - len(row)) if row else [] for row in rows
        )
    return note


def set_cell(cell: Any, value: Any) -> Any:
    """Keeps text from becoming a formula, and a number from losing its 17th digit."""
    if isinstance(value, float):
        cell.value, cell.data_type = repr(value), "n"
    elif isinstance(value, str) or abs(value or 0) >= 10**15:
        escaped = re.sub(r"[\0-\b\v\f\x0e-\x1f]", lambda c: f"_x{ord(c[0]):04X}_", str(value))
        cell.value, cell.data_type = escaped, "s"
    else:
        cell.value = value
    return cell


def save_xlsx(library: Any, book: Any) -> None:
    """Without the time of day, so that one result has one sequence of bytes."""
    book.properties.created = book.properties.modified = datetime.datetime(1980, 1, 1)
    draft = io.BytesIO()
    library.writer.excel.ExcelWriter(book, zipfile.ZipFile(draft, "w")).save()
    with zipfile.ZipFile(draft) as parts, zipfile.ZipFile(OUT, "w") as archive:
        for name in parts.namelist():
            archive.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)


def write_xlsx(library: Any) -> None:
    book = library.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    for row in given_rows():
        sheet.append([set_cell(library.cell.WriteOnlyCell(sheet), value) for value in row])
    save_xlsx(library, book)


def extend_xlsx(library: Any, name: str) -> None:
    book = library.load_workbook(sys.stdin.buffer, data_only=True)
    for sheet in book.worksheets:
        for row in sheet.iter_rows():
            for cell in row:
                if isinstance(cell.value, float):
                    set_cell(cell, cell.value)
    sheet, _ = choose_sheet(book, name)
    cells = list(given_rows())
    # A sheet may have notes beside its table.
    taken = (cell.column for row in sheet.iter_rows() for cell in row if cell.value is not None)
    column = max(cells[0][1], max(taken) + 1)
    for line, _, *values in cells:
        for offset, value in enumerate(values):
            set_cell(sheet.cell(line, column + offset), value)
    save_xlsx(library, book)


# ---- Parquet ----


def flat_columns(arrow: Any, name: str, column: Any) -> Iterator[tuple[str, Any]]:
    """Lists of one length, as embeddings are, become that many columns."""
    compute, types, kind = importlib.import_module("pyarrow.compute"), arrow.types, column.type
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        lengths = compute.min_max(compute.list_value_length(column)).as_py()
        if lengths["min"] and lengths["min"] == lengths["max"]:
            for j in range(lengths["min"]):
                yield from flat_columns(arrow, f"{name}[{j}]", compute.list_element(column, j))
            return
    if types.is_floating(kind):
        yield name, column.cast(arrow.float64())  # the shortest float32 is another float64
    elif (
        types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, arrow.BaseExtensionType)
    ):
        yield name, arrow.array([v if v is None else str(v) for v in column.to_pylist()], "string")
    else:
        yield name, column if types.is_integer(kind) else column.cast(arrow.large_string())


def read_parquet(arrow: Any, parquet: Any, decimal: str) -> None:
    if decimal == ",":
        raise Refusal(" is Parquet, whose numbers have no decimal comma")
    table = parquet.ParquetFile(sys.stdin.buffer).read().flatten()
    named = zip(table.column_names, table.columns, strict=True)
    names, columns = zip(
        *(flat for pair in named for flat in flat_columns(arrow, *pair)), strict=True
    )
    if len(columns) == 1:  # where an empty cell would be a blank line
        columns = (columns[0].cast(arrow.string()).fill_null("NA"),)
    importlib.import_module("pyarrow.csv").write_csv(arrow.table(list(columns), list(names)), OUT)


def typed_column(arrow: Any, values: tuple[Any, ...]) -> Any:
    try:
        return arrow.array(values)
    except (ValueError, TypeError, OverflowError):  # text among numbers, or very long integers
        return arrow.array([value if value is None else str(value) for value in values])


def write_parquet(arrow: Any, parquet: Any) -> None:
    names, *rows = given_rows()
    columns = [typed_column(arrow, values) for values in zip(*rows, strict=True)]
    parquet.write_table(arrow.table(columns, names), OUT)


def extend_parquet(arrow: Any, parquet: Any) -> None:
    table = parquet.ParquetFile(sys.stdin.buffer).read()
    (_, _, *names), *cells = given_rows()
    for j, name in enumerate(names):  # the labels, and perhaps the distances
        column = [None] * table.num_rows
        for line, _, *values in cells:
            column[line - 2] = values[j]
        table = table.append_column(name, arrow.array(column, "float64" if j else "int32"))
    parquet.write_table(table, OUT)


def convert(task: str, kind: str, sheet: str, decimal: str) -> str:
    package = PACKAGES[kind]
    try:
        library = importlib.import_module(package)
        parquet = importlib.import_module("pyarrow.parquet") if kind == "parquet" else None
    except ImportError:
        command = f"{sys.executable} -m pip install {package}"
        raise Refusal(f" needs the Python package {package}; install it with: {command}") from None
    tasks = {
        ("read", "xlsx"): lambda: read_xlsx(library, sheet, decimal),
        ("write", "xlsx"): lambda: write_xlsx(library),
        ("extend", "xlsx"): lambda: extend_xlsx(library, sheet),
        ("read", "parquet"): lambda: read_parquet(library, parquet, decimal),
        ("write", "parquet"): lambda: write_parquet(library, parquet),
        ("extend", "parquet"): lambda: extend_parquet(library, parquet),
    }
    return "" if task == "probe" else tasks[task, kind]() or ""


def main(task: str, kind: str, sheet: str, decimal: str) -> int:
    warnings.simplefilter("ignore")
    try:
        sys.stderr.write(convert(task, kind, sheet, decimal))
    except Refusal as refusal:
        sys.stderr.write(str(refusal))
        return 1
    except Exception as error:  # a damaged file raises all kinds
        failure = "is damaged, or is not" if task == "read" else "could not be written as"
        sys.stderr.write(f" {failure} {kind}: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
