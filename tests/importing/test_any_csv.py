import csv
import io
import json
from datetime import UTC, datetime

import pytest

from pywi.importing import cells, formats
from pywi.importing.source import BadFile, Options, Source
from pywi.importing.times import Times
from tests.support.imports import csv_text

ROWS = [
    ["ID", "Title", "Status", "Assignee", "Due date", "Tags", "Cost", "Zip", "Description"],
    ["1", "Café; open", "Doing", "Ann", "2024-03-04", "a, b", "1.5", "01234", 'Two\n"lines"'],
    ["2", "Roof", "Done", "", "", "", "2", "99999", ""],
]
PLAIN = csv_text(ROWS)


def test_known_columns_become_fields_and_the_others_custom_fields(load):
    load(PLAIN)

    first, second = load.item(1), load.item(2)
    assert (first["title"], first["status"], first["state"]) == ("Café; open", "Doing", "opened")
    assert (first["labels"], first["due_date"]) == (["a", "b"], "2024-03-04")
    assert first["custom"] == {"Cost": 1.5, "Zip": "01234"}
    assert (load.username(first["assignees"][0]), second["state"]) == ("Ann", "closed")


def records(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    read = formats.read(Source(tmp_path / "file", Options())).records
    return json.dumps([record | {"at": None} for record in read]).lower()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        csv_text(ROWS, delimiter=";"),
        csv_text(ROWS, delimiter="\t"),
        csv_text(ROWS, quoting=csv.QUOTE_ALL),
        csv_text([[header.upper() for header in ROWS[0]], *ROWS[1:]]),
        csv_text([[], ROWS[0], [""] * 9, ROWS[1], [], ROWS[2], []]),
        csv_text([["Title of the report"], ["Name", "Ann"], [], *ROWS]),
        "sep=;\n" + csv_text(ROWS, delimiter=";"),
        csv_text([*ROWS[:2], ROWS[0], ROWS[2]]),
    ],
    ids=[
        "bom",
        "crlf",
        "semicolons",
        "tabs",
        "quotes",
        "upper",
        "blank-rows",
        "title-rows",
        "sep",
        "joined",
    ],
)
def test_the_same_table_saved_another_way_reads_the_same(tmp_path, text):
    assert records(tmp_path, text) == records(tmp_path, PLAIN)


def test_a_title_column_is_enough_and_equal_titles_stay_apart_on_a_rerun(load, wi):
    load("title\nBuy milk\nCall Bo\nBuy milk\n")
    report = load("title\nNew first\nBuy milk\nCall Bo\nBuy milk\n")

    assert (report["created"], report["unchanged"]) == (1, 3)
    titles = wi.column("SELECT title FROM wi.work_items ORDER BY iid")
    assert titles == ["Buy milk", "Call Bo", "Buy milk", "New first"]


def test_an_ambiguous_date_names_the_option_and_any_other_date_can_settle_it(load):
    text = "Title,Due\nOne,03/04/2024\n"
    line = load.refusal(text)
    assert all(part in line for part in ("line 2", '"Due"', "03/04/2024", "--date-order"))

    load(text, "--date-order", "mdy", into="us")
    load(text + "Two,25/04/2024\n", into="eu")
    assert [load.item(f"{path}#1")["due_date"] for path in ("us", "eu")] == [
        "2024-03-04",
        "2024-04-03",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05 14:30",
        "2024/3/5 2:30 pm",
        "5-Mar-24 14:30:00",
        "Tuesday, March 5th, 2024 at 2:30 p.m.",
        "5 de marzo de 2024 14:30",
        "2024년 3월 5일 오후 2:30",
        "05/Mar/24 3:30\u202fPM +0100",
    ],
)
def test_a_time_is_read_however_it_is_spelled(text):
    assert datetime.fromisoformat(Times(Options()).moment(text)) == datetime(
        2024, 3, 5, 14, 30, tzinfo=UTC
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(load, encoding):
    assert "--encoding" in load.refusal(PLAIN.encode(encoding))
    load(PLAIN.encode(encoding), "--encoding", encoding)
    assert load.item(1)["title"] == "Café; open"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Aufgabe,Wer\nDach,Ann\n", "no title column.*--map"),
        ('Title,Notes\nOne,"never closed\nTwo,x\n', "line 2: a quote"),
        ('Title,Notes\n"One,a\nTwo,b\n"Three",c\n', "line 2: a quote"),
        ("Title,Time spent\nOne,2 semanas\n", "not a duration"),
        ("Title,Time spent\nOne,500ms\n", "not a duration"),
        ("Title,Time spent\nOne,1.5\n", "not a duration"),
        ("Title,Due,Host\nOne,03/04/2024,10.20.30.40\n", "--date-order"),
        ("Title,Due,Version\nOne,03.04.2024,2.14.10\n", "--date-order"),
        ("Title,Notes\nOne,a,b\n", "line 2 has 3 cells"),
        ("Title,Weight\nOne,1\nTwo,heavy\n", 'line 3, column "Weight": "heavy"'),
        ("Title,Due\nOne,30/02/2024\n", 'line 2, column "Due": "30/02/2024" is not a date'),
        ("Title,Notes\n,orphan\n", "line 2.*title is empty"),
        ("Title,Private\nOne,maybe\n", "not yes or no"),
        ('// issues\n[{\n"name": "",\n"body": ""}]', "text above its JSON"),
        ("", "empty"),
    ],
)
def test_a_bad_table_is_refused_naming_the_line_and_column(tmp_path, text, cause):
    with pytest.raises(BadFile, match=cause):
        records(tmp_path, text)


def test_a_custom_column_is_a_number_only_if_every_value_is_certainly_one(load):
    load("Title;Us;Eu;Mixed\nOne;1,250.5;1.250,5;1.250\nTwo;2.5;2,5;2,5\n")
    assert load.item(1)["custom"] == {"Us": 1250.5, "Eu": 1250.5, "Mixed": "1.250"}


def test_a_value_too_long_for_a_custom_field_goes_into_the_description(load):
    load(csv_text([["Title", "Description", "Steps"], ["One", "Text", "x" * 2000]]))
    assert load.item(1)["description"] == "Text\n\nSteps:\n\n" + "x" * 2000


def test_what_list_writes_as_csv_imports_as_the_same_list(load, cli):
    load(csv_text([*ROWS, ["3", "'=1+1", "", "", "", "", "", "", ""]]))
    listed = cli("list", "acme", "--csv", "--sort", "title_asc").stdout
    load(listed, "--match-users", into="copy/app")

    copied = cli("list", "copy", "--csv", "--sort", "title_asc").stdout
    assert list(csv.reader(io.StringIO(copied.replace("copy/", "acme/")))) == list(
        csv.reader(io.StringIO(listed))
    )
    assert load.item("copy/app#3")["title"] == "=1+1"


def test_numbers_whose_point_may_mark_thousands_stay_as_written(load):
    load("Title;Budget;Ratio\nOne;1.250;1.250\nTwo;980;0.5\n")
    assert load.item(1)["custom"] == {"Budget": "1.250", "Ratio": 1.25}


def test_a_duration_may_spell_its_units(load):
    load('Title,Time estimate\nOne,"1 day, 1.5 hours 2min"\n')
    assert load.item(1)["time_estimate"] == 8 * 3600 + 5400 + 120


def test_rows_above_the_header_and_a_second_column_of_one_field_are_counted(load):
    report = load("Caption\nOwner,Ann\nTitle,Notes,Notes\nOne,a,b\nTwo,,c\n")
    assert {what: notice["examples"] for what, notice in report["notices"].items()} == {
        "not carried over: rows above the header in line 3": ["line 2"],
        "not carried over: further columns of description": ["line 4"],
    }


def test_any_column_that_says_so_makes_an_item_confidential(load):
    load("Title,Confidential,Private\nOne,No,Yes\nTwo,No,No\n")
    assert [load.item(number)["confidential"] for number in (1, 2)] == [True, False]


def test_the_file_is_searched_only_once_for_the_order_of_its_dates():
    searches = []
    times = Times(Options(), lambda: searches.append(1) or ())
    for year in (2023, 2024):
        with pytest.raises(BadFile, match="ambiguous"):
            times.day(f"03/04/{year}")
    assert len(searches) == 1


@pytest.mark.parametrize("text", ["=1", "'=1", "＝1", " -1", "'tis", "plain"])
def test_the_guard_against_formulas_comes_off_again(text):
    assert cells.guarded(text)[0] in "'p"
    assert cells.unguarded(cells.guarded(text)) == text


def test_the_column_with_a_fields_own_name_is_the_field_wherever_it_stands(load):
    load("Notes,Title,Description\nAsk Bo,One,It fails\n")
    assert (load.item(1)["description"], load.item(1)["custom"]) == (
        "It fails",
        {"Notes": "Ask Bo"},
    )


def test_a_mapped_column_is_the_field_although_another_has_its_name(load):
    load("Title,Text,Description\nOne,Mapped,Other\n", "--map", "Text=description")
    assert load.item(1)["description"] == "Mapped"


def test_a_name_is_one_person_however_its_accents_are_composed(load):
    load("Title,Assignee\nOne,Zo\u00eb\nTwo,Zoe\u0308\n")
    assert load.item(1)["assignees"] == load.item(2)["assignees"] != []


def test_numbers_are_read_as_a_spreadsheet_shows_them(load):
    load("Title,Cost,Time spent\nOne,1.2345E+03,3\u00a0600\n")
    assert (load.item(1)["custom"], load.item(1)["time_spent"]) == ({"Cost": 1234.5}, 3600)


def test_a_date_saved_as_a_serial_number_is_refused_with_the_remedy(load):
    assert "format the column as dates" in load.refusal("Title,Created\nOne,45306.39583\n")


def test_a_row_of_totals_does_not_become_an_item_unnoticed(load):
    report = load("Title,ID,Points\nOne,1,3\nTotal,,3\n")
    assert report["notices"]["rows without a key became items too"]["examples"] == ["line 3"]
    gitlab = "Title,Issue ID,Author Username,Weight\nOne,1,ann,3\nTotal,,,3\n"
    assert 'line 3, column "Issue ID"' in load.refusal(gitlab, into="acme/other")
