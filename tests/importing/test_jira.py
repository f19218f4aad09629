import pytest

from pywi import errors
from tests.support.imports import csv_text, sample
from tests.support.organisation import SYSTEM

ADA, BOB = "5f00000000000000000000aa", "712020:00000000-0000-4000-8000-0000000000bb"
COLUMNS = [
    ("Summary", "Pay by card", "Checkout", "Form"),
    ("Issue key", "AB-12", "AB-3", "AB-13"),
    ("Issue id", "10012", "10003", "10013"),
    ("Issue Type", "Story", "Epic", "Sub-task"),
    ("Status", "UAT", "To Do", "Deploy"),
    ("Project name", "Shop", "Shop", "Shop"),
    ("Priority", "High", "Medium", "Medium"),
    ("Assignee", "Kim Lee", "", ""),
    ("Assignee Id", BOB, "", ""),
    ("Reporter", "Kim Lee", "Kim Lee", "Kim Lee"),
    ("Reporter Id", ADA, ADA, ADA),
    ("Created", "20/Jul/23 3:25 PM", "01/Jul/23 12:05 AM", "21/Jul/23 9:00 AM"),
    ("Updated", "17/Aug/23 10:48 AM", "02/Jul/23 12:05 PM", "22/Jul/23 9:00 AM"),
    ("Resolved", "", "", "22/Jul/23 9:00 AM"),
    ("Due date", "31/Aug/23 12:00 AM", "", ""),
    ("Labels", "web", "", ""),
    ("Labels", "pay", "", ""),
    ("Description", 'h2. Why\n"Cash, no"; cards', "", ""),
    ("Security Level", "", "", "Staff"),
    ("Outward issue link (Blocks)", "", "", "AB-3"),
    ("Inward issue link (Blocks)", "", "AB-13", ""),
    ("Attachment", f"20/Jul/23 3:25 PM;{ADA};a.png;https://example.org/a", "", ""),
    ("Sprint", "Sprint 1", "", ""),
    ("Sprint", "Sprint 2", "", ""),
    ("Custom field (Story Points)", "5.0", "13.0", "0.5"),
    ("Custom field (Go live)", "05/May/23 12:00 AM", "", ""),
    ("Custom field (Risk)", "3.5", "2.0", ""),
    ("Comment", f"21/Jul/23 1:38 PM;{BOB};Works; mostly", "", ""),
    ("Comment", f"21/Jul/23 1:38 PM;{BOB};", "", ""),
    ("Parent", "10003", "", "10012"),
    ("Status Category", "In Progress", "To Do", "Done"),
]
ROWS = list(zip(*COLUMNS, strict=True))


def test_a_story_keeps_all_its_fields_and_its_key_resolves(load, wi):
    report = load(csv_text(ROWS))

    story = load.item("AB-12")
    expected = {
        "reference": "acme/app#12",
        "type": "Story",
        "state": "opened",
        "status": "UAT",
        "description": 'h2. Why\n"Cash, no"; cards',
        "created_at": "2023-07-20T15:25:00+00:00",
        "updated_at": "2023-08-17T10:48:00+00:00",
        "due_date": "2023-08-31",
        "labels": ["pay", "web"],
        "iteration": "Sprint 2",
        "weight": 5,
        "parent_id": load.id("ab-3"),
        "custom": {
            "Priority": "High",
            "Go live": "2023-05-05",
            "Risk": 3.5,
            "Earlier iterations": "Sprint 1",
        },
    }
    assert {key: story[key] for key in expected} == expected
    assert load.notes("AB-12") == [(load.username(story["assignees"][0]), "Works; mostly")]
    assert story["assignees"] != [story["author_id"]], "two accounts share the display name"
    left_out = {what for what in report["notices"] if what.startswith("not carried over")}
    assert left_out == {
        "not carried over: attachments",
        "not carried over: empty comments",
    }


def test_the_types_rules_and_statuses_that_the_file_needs_are_added(load, wi):
    load(csv_text(ROWS))

    epic, subtask = load.item("AB-3"), load.item("AB-13")
    assert (epic["type"], epic["status"], epic["custom"]["Points"]) == ("epic", "To do", 13)
    assert epic["created_at"] == "2023-07-01T00:05:00+00:00"
    assert (subtask["state"], subtask["status"]) == ("closed", "Deploy")
    assert (subtask["weight"], subtask["custom"]["Points"]) == (1, 0.5)
    assert (subtask["parent_id"], subtask["confidential"]) == (load.id(12), True)
    assert load.links("AB-13") == [("blocks", "acme/app#3")]


def test_times_are_in_the_given_zone_and_a_rerun_can_correct_it(load):
    load(csv_text(ROWS))
    load(csv_text(ROWS), "--timezone", "Europe/Paris")

    story = load.item(12)
    assert (story["created_at"], story["due_date"]) == ("2023-07-20T13:25:00+00:00", "2023-08-31")
    assert len(load.notes(12)) == 1


@pytest.mark.parametrize(
    ("header", "row", "created"),
    [
        (
            "Resumen,Clave de incidencia,Tipo de Incidencia,Estado,Categoría de estado,Creada",
            "Título,ES-1,Historia,Finalizada,Listo,11/abr/26 9:33 AM",
            "2026-04-11T09:33",
        ),
        (
            "Résumé,Clé de ticket,Type de ticket,État,Catégorie d'état,Création",
            "Titre,FR-1,Bug,Livré,Terminé,19/févr./26 7:31 PM",
            "2026-02-19T19:31",
        ),
        (
            "Resumo,Chave da item,Tipo de item,Status,Categoria do status,Criado",
            "Título,PT-1,Tarefa,Feito,Itens concluídos,17/out/26 8:40 PM",
            "2026-10-17T20:40",
        ),
        (
            "요약,이슈 키,이슈 유형,상태,상태 범주,만듦",
            "제목,KO-1,에픽,배포됨,완료,07/10월/26 8:41 오후",
            "2026-10-07T20:41",
        ),
    ],
    ids=["spanish", "french", "portuguese", "korean"],
)
def test_other_languages_are_recognised(load, header, row, created):
    assert load(f"{header}\n{row}\n")["format"] == "jira"

    title, key, kind, status, *_ = row.split(",")
    item = load.item(key)
    assert [item[k] for k in ("title", "type", "status", "state")] == [
        title,
        kind,
        status,
        "closed",
    ]
    assert item["created_at"].startswith(created)


def test_map_names_the_headers_of_yet_another_language(load):
    text = "Zusammenfassung,Vorgangsschlüssel,Erstellt\nAnmelden,DE-4,03/Okt/24 14:10\n"
    pairs = ["Zusammenfassung=title", "Vorgangsschlüssel=Issue key", "Erstellt=created_at"]
    load(text, "--format", "jira", *(f"--map={pair}" for pair in pairs))

    assert load.item("DE-4")["created_at"] == "2024-10-03T14:10:00+00:00"


def test_an_old_export_has_epic_links_and_no_status_category(load):
    load(
        "Summary,Issue key,Issue Type,Status,Resolution,Reporter,Custom field (Epic Link),Comment\n"
        "Child,OLD-2,Bug,Shipped,Fixed,ann,OLD-1,01/Jan/18 1:00 PM;ann;Done\n"
        "Epic,OLD-1,Epic,Untriaged,,ann,,\n"
        "Stray,OLD-3,Bug,Shipped,,ann,OLD-99,\n"
    )

    assert (load.item(2)["parent_id"], load.notes(2)) == (load.id(1), [("ann", "Done")])
    assert [load.item(n)["state"] for n in (1, 2, 3)] == ["opened", "closed", "opened"]


def test_several_projects_get_a_namespace_each_and_keep_it_on_a_rerun_of_one(load, wi):
    header = "Summary,Issue key,Issue Type,Parent key\n"
    load(header + "One,AB-1,Task,CD-1\nTwo,CD-1,Epic,\n", into="acme")
    load(header + "Three,CD-2,Task,CD-1\n", into="acme")

    items = [load.item(key) for key in ("AB-1", "CD-1", "CD-2")]
    assert [item["reference"] for item in items] == ["acme/AB#1", "acme/CD#1", "acme/CD#2"]
    assert [item["parent_id"] for item in items] == [items[1]["id"], None, items[1]["id"]]


def test_a_key_resolves_only_among_what_the_actor_can_read(load, wi, org):
    for path in ("acme/app", "other/app"):
        load("Summary,Issue key\nOne,AB-1\n", into=path)

    assert wi.item_id(org.guest, "AB-1") == wi.item_id(SYSTEM, "acme#AB-1") == load.id(1)
    with pytest.raises(errors.NotFound):
        wi.item_id(org.stranger, "AB-1")
    with pytest.raises(errors.InvalidArgument, match="2 items have the key"):
        wi.item_id(SYSTEM, "AB-1")


@pytest.mark.parametrize(
    ("name", "items", "children"), [("jira-cloud.csv", 192, 24), ("jira-small.csv", 26, 13)]
)
def test_a_real_export_gives_its_stated_counts(load, wi, name, items, children):
    load(sample(name))
    assert load(sample(name))["unchanged"] == items
    assert wi.sql("SELECT count(*), count(parent_id) FROM wi.work_items") == [(items, children)]
