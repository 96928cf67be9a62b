"""Which rows and columns become points, and what is said of the rest."""

import time

import numpy as np
import pytest
from harness import csv, tool_fixture  # noqa: F401


def table(name, values):
    return f"{name},h\n" + "".join(f"{value},{i % 7}.5\n" for i, value in enumerate(values))


def columns(tool, content, *options):
    tool.write("t.csv", content)
    return tool.json("fit t.csv -k 1", *options)["columns"]


SHUFFLED = [1007, 12, 530, 88, 4, 61]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        *[
            (name, SHUFFLED, "identifiers")
            for name in [
                "id",
                "customer_id",
                "Driver_ID",
                "PassengerId",
                "userid",
                "CUSTOMERID",
                "id_cliente",
            ]
        ],
        ("Order Number", [7, 7, 9, 3], "identifiers"),
        ("Ticket #", SHUFFLED, "identifiers"),
        ("id", [1.0, 2.0, 9.0], "identifiers"),
        ("id", [1, 2, "A3", 4], "identifiers"),
        ("Unnamed: 0", SHUFFLED, "row numbers"),
        ("__index_level_0__", SHUFFLED, "row numbers"),
        ("index", SHUFFLED, "row numbers"),
        ("No", [3, 1, 2, 4], "row numbers"),
        ("tree_number", [3, 1, 2, 4], "row numbers"),
        ("1", [2, 3, 4, 5], "row numbers"),
        ("zip", ["02134", 94110, 94110], "postal codes"),
        ("Postal Code", [2134, 94110, 75001], "postal codes"),
        ("year", [2007, 2009, 2007], "dates"),
        ("order_date", [45123, 45200.5, 44000], "dates"),
        ("timestamp", [1700000000, 1700000060, 1600000000], "dates"),
        ("cluster", [0, 2, -1], "the labels of an earlier run"),
        ("cluster_2", [0, 2, 1], "the labels of an earlier run"),
    ],
)
def test_what_measures_nothing_is_left_out_and_named(tool, name, values, reason):
    assert columns(tool, table(name, values)) == ["h"]
    assert f'left out as {reason}: "{name}"' in tool.notes


@pytest.mark.parametrize(
    "name",
    [
        "width",
        "acid",
        "humid",
        "grid",
        "paid",
        "years_employed",
        "year_built",
        "cost_per_id",
        "has_id",
        "heat_index",
        "atomic_number",
        "NO",
        "num_rooms",
        "cluster_size",
        "sales_to_date",
        "zipper",
        "key",
    ],
)
def test_a_measurement_is_used(tool, name):
    assert columns(tool, table(name, SHUFFLED)) == [name, "h"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ID", [2.5, 3.25, 4]),
        ("year", [1, 2, 5]),
        ("zip", [0.5, 0.7, 0.1]),
        ("cluster", [0.5, 0.7, 0.1]),
        ("index", [3, 3, 4, 3]),
        ("day", range(1, 31)),
    ],
)
def test_a_name_and_values_that_disagree_are_asked_about(tool, name, values):
    message = tool.refusal(table(name, values))
    assert f'"{name}"' in message and "--columns +1" in message and "--exclude 1" in message
    assert columns(tool, table(name, values), "--columns +1") == [name, "h"]
    assert columns(tool, table(name, values), "--exclude 1") == ["h"]


def test_columns_and_exclude(tool):
    content = "id,year,a,b,c\n7,2001,1,2,3\n3,2002,4,5,9\n"
    assert columns(tool, content, "--columns +year") == ["year", "a", "b", "c"]
    assert columns(tool, content, "--exclude b..c") == ["a"]
    assert columns(tool, content, "--columns 1- --exclude year,b") == ["id", "a", "c"]
    assert 'no column "z"' in tool.refusal(content, "--exclude z")
    assert '"year", left out as dates' in tool.refusal("year\n2001\n2002\n")


def test_a_counter_without_a_header(tool):
    assert columns(tool, "".join(f"{i},{i % 3}.5\n" for i in range(1, 11))) == ["x2"]
    assert "left out as row numbers: column 1" in tool.notes
    assert columns(tool, "".join(f"{i}\n" for i in range(30))) == ["x1"]


def test_identifiers_with_a_gap_or_a_total(tool):
    rows = "id,h,w\n1,1,2\n2,3,4\n,5,6\n4,7,8\n5,9,1\n"
    expected = [[1, 2], [3, 4], [5, 6], [7, 8], [9, 1]]
    assert tool.points(rows) == expected and '"id"' in tool.notes
    assert tool.points(rows + "Total,25,21\n") == expected and '"id"' in tool.notes


def test_identifiers_over_many_blocks(tool):
    order = np.random.default_rng(0).permutation(200000)
    assert columns(tool, table("No", order), "--threads 3") == ["h"]
    order[order == 5] = 6
    assert columns(tool, table("No", order), "--threads 3") == ["No", "h"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ('"$1,234.50"|-$2|($3.25)|"$5,000"| $-  ', [1234.5, -2, -3.25, 5000, 0]),
        ('"1.234,50 €"|"7,5 €"|€3', [1234.5, 7.5, 3]),
        ("USD 5|USD 7.5", [5, 7.5]),
        ("12.5%|-3%|7 %", [12.5, -3, 7]),
        ("True|False|TRUE|false", [1, 0, 1, 0]),
        ("39.1 mm|40mm|1e1 mm", [39.1, 40, 10]),
        ("9.8 m/s²|1.6 m/s²", [9.8, 1.6]),
        ("1 year|20 years", [1, 20]),
        ("3 widgets|1 widget", [3, 1]),
        ("(1.5)|2-|3", [-1.5, -2, 3]),
        ('"1,234"|2.5', [1234, 2.5]),
    ],
)
def test_amounts_and_measures_are_numbers(tool, cells, values):
    content = "v,h\n" + "".join(f"{cell},{i + 9}\n" for i, cell in enumerate(cells.split("|")))
    assert tool.points(content) == sorted([value, i + 9] for i, value in enumerate(values))


def test_measures_alone(tool):
    assert tool.points("length\n39.1 mm\n40 mm\n") == [[39.1], [40]]
    assert tool.points("a,b\n39.1 mm,5 kg\n40 mm,7 kg\n") == [[39.1, 5], [40, 7]]
    assert "mixes units" in tool.refusal("length\n39.1 mm\n4 cm\n")


@pytest.mark.parametrize("cells", [("39.1 mm", "4 cm"), ("$5", "€5"), ("12%", "0.12")])
def test_mixed_units_are_an_error(tool, cells):
    content = table("v", [cells[0], cells[0], cells[1]])
    assert f'line 4, column 1 ("v"): "{cells[1]}"' in tool.refusal(content)
    assert columns(tool, content, "--exclude v") == ["h"]


@pytest.mark.parametrize(
    "cells",
    [
        "12 Main|7 High",
        "12A|14C",
        "1 Jan|2 Jan",
        "9 am|10 am",
        "1st|2nd",
        "+1 555 123 4567|+1 555 765 4321",
        "1-5|6-9",
    ],
)
def test_text_that_opens_with_a_number_stays_text(tool, cells):
    assert columns(tool, table("v", cells.split("|"))) == ["h"]


def test_names_that_look_like_measures(tool):
    assert columns(tool, "25%,5 min\n1,2\n3,4\n") == ["25%", "5 min"]


@pytest.mark.parametrize("header", ["h,w\ncm,kg", "h,w\ncm,-", "h,w\n[cm],", "Title,\nh,w\n%,USD"])
def test_a_row_of_units(tool, header):
    assert columns(tool, header + "\n1,2\n3,4\n") == ["h", "w"]
    assert f"passed over line {header.count(chr(10)) + 1}, as units" in tool.notes


@pytest.mark.parametrize(
    "last", ["Total,9,60.5", "TOTAL,,60.5", ",9,60.5", "Sum,9,60.5\nMean,3,20.17", "Total,9,61\n,,"]
)
def test_totals_are_no_point(tool, last):
    rows = "n,a,b\nx,1,10\ny,3,20\nz,5,30.5\n"
    assert tool.points(rows + last + "\n") == [[1, 10], [3, 20], [5, 30.5]]
    assert "line 5" in tool.notes and "as totals" in tool.notes


def test_totals_without_a_word_and_words_without_totals(tool):
    assert tool.points("a,b\n1,10\n3,20\n5,31\n9,61\n") == [[1, 10], [3, 20], [5, 31]]
    assert len(tool.points("a,b\n1,10\n3,20\n5,31\n9,61\n", "--footer 0")) == 4
    assert len(tool.points("a,b\n1,10\n3,20\n5,31\n9,99\n")) == 4
    assert tool.points("x 1.5 2\ny 3.5 4\nTotal 5 6\n") == [[1.5, 2], [3.5, 4]]
    firms = "firm,a\nShell,5\nBP,7\nTotal,4\n"
    assert "--footer 0" in tool.refusal(firms)
    assert tool.points(firms, "--footer 0") == [[4], [5], [7]]
    assert tool.points(firms + "\nSource: a survey\n", "--footer 2") == [[5], [7]]
    assert len(tool.points("sex,a\nm,1\nTotal,1\nf,2\nTotal,2\n")) == 4


def test_a_row_is_a_row_whatever_it_starts_with(tool):
    rows = ["item,a,b", "x,1,2", "# 10 envelope,1.5,3", "y,9,9", "z,9,8.5"]
    tool.write("t.csv", "\n".join(rows) + "\n")
    tool.run("fit t.csv -k 2 --labels labels -o t.csv")
    first, second, third, fourth = labels = tool.labels("labels")
    assert first == second != third == fourth
    cells = zip(rows, ["cluster", *labels], strict=True)
    assert tool.read("t.csv").decode() == "".join(f"{row},{cell}\n" for row, cell in cells)


def test_hashes_in_a_header_and_in_every_row(tool):
    assert columns(tool, "# of rooms,a,b\n3,1,2\n5,3,4\n") == ["# of rooms", "a", "b"]
    assert tool.points("Orders 2024\norder,a\n#1001,5\n#1002,7\n") == [[5], [7]]
    assert columns(tool, "# of rooms,a\n-,cm\n3,1\n5,3\n") == ["# of rooms", "a"]
    assert "line 3" in tool.refusal("order,a\n#1,5\n#2,\n#3,7\n")
    assert tool.points("#1001,5\n#1002,7\n") == [[5], [7]]
    assert tool.points("# Saved on May 3, 2024\nn,a\nx,5\ny,7\n") == [[5], [7]]


def test_a_row_that_was_commented_out(tool):
    content = "a,b\n1,2\n#9,9\n3,4\n"
    assert "--comments" in tool.refusal(content)
    assert tool.points(content, "--comments") == [[1, 2], [3, 4]]


def test_every_line_that_is_passed_over_is_counted(tool):
    tool.points("x\n# one\nTitle\na,b,c\n1,2,3\n\n# two\n,,\n4,5,7\n\nend\n", "--skip 1 --footer 1")
    assert sorted(line.split("passed over ")[1] for line in tool.notes.splitlines()) == [
        "1 footer line",
        "1 row of empty cells, on line 8; --drop-missing gives such rows the label -1",
        "1 skipped line",
        "2 blank lines, the first on line 6",
        "2 comment lines, the first on line 2",
        "line 3, as a title",
    ]


def test_many_columns_in_another_order(tool):
    names = [f"c{j}" for j in range(100000)]
    points = np.random.default_rng(0).integers(9, size=(2, len(names)))
    tool.write("t.csv", csv(points, ",".join(names)))
    tool.write("back.csv", csv(points[:, ::-1], ",".join(names[::-1])))
    fitted = tool.json("fit t.csv -k 2 --model m.csv")

    def seconds(command):
        start = time.monotonic()
        assert tool.json(command)["inertia"] == fitted["inertia"] == 0
        return time.monotonic() - start

    limit = 5 * seconds("predict t.csv --model m.csv") + 2  # a quadratic search takes far longer
    assert seconds("predict back.csv --model m.csv") < limit
    assert seconds("fit back.csv --init m.csv --max-iter 0") < limit
