"""Reruns with a file that holds only some of the items."""

import pytest

from tests.support.organisation import SYSTEM

JIRA = "Summary,Issue key,Issue id,Parent key,"
JIRA += "Outward issue link (Blocks),Inward issue link (Blocks)\n"
ONE, TWO = "One,AB-1,101,,AB-2,\n", "Two,AB-2,102,,,AB-1\n"
ONE_ALONE, TWO_ALONE = "One,AB-1,101,,,\n", "Two,AB-2,102,,,\n"
LINKED = [("blocks", "acme/app#2")]
KEPT = "links and parents were kept, since their other end is not in the file"


@pytest.mark.parametrize(
    ("files", "links"),
    [
        pytest.param([ONE], LINKED, id="still listed"),
        pytest.param([ONE.replace("AB-2", "CD-7")], LINKED, id="listed under an unknown key"),
        pytest.param([ONE_ALONE, ONE_ALONE], LINKED, id="one end is silent"),
        pytest.param([ONE_ALONE + TWO], LINKED, id="the other end lists it"),
        pytest.param([ONE_ALONE, ONE, TWO_ALONE], LINKED, id="listed again"),
        pytest.param(["One,AB-1,101,,,AB-2"], [("is_blocked_by", "acme/app#2")], id="replaced"),
        pytest.param([ONE_ALONE + TWO_ALONE], [], id="gone at both ends"),
        pytest.param([ONE_ALONE, TWO_ALONE], [], id="gone at each end in its own file"),
        pytest.param([ONE_ALONE, ONE_ALONE + TWO_ALONE], [], id="gone in a later, whole file"),
        pytest.param([ONE_ALONE, TWO_ALONE, ONE], LINKED, id="gone and made again"),
    ],
)
def test_a_link_goes_only_when_both_ends_are_without_it(load, files, links):
    for rows in [ONE + TWO, *files]:
        load(JIRA + rows)
    assert load.links(1) == links


def test_a_removed_link_is_reported_once(load):
    load(JIRA + ONE + TWO)
    notices = load(JIRA + ONE_ALONE + TWO_ALONE)["notices"]
    assert {what: n["count"] for what, n in notices.items()} == {
        "links were removed, as in the source": 1
    }


def test_a_kept_link_is_reported_and_one_deleted_here_stays_deleted(load, wi):
    load(JIRA + ONE + TWO)
    assert load(JIRA + ONE_ALONE)["notices"][KEPT]["examples"] == ["line 2 (AB-1)"]
    wi.unlink_items(SYSTEM, load.id(1), load.id(2))
    assert KEPT not in load(JIRA + ONE_ALONE)["notices"]

    load(JIRA + ONE + TWO)
    assert load.links(1) == []


@pytest.mark.parametrize(("cell", "stays"), [("AB-2", True), ("CD-7", True), ("", False)])
def test_a_parent_outside_the_file_stays_until_its_cell_is_empty(load, cell, stays):
    load(JIRA + "One,AB-1,101,AB-2\n" + TWO_ALONE)
    load(JIRA + f"One,AB-1,101,{cell}\n")
    assert load.item(1)["parent_id"] == (load.id(2) if stays else None)


@pytest.fixture
def related(wi, org):
    """An issue with a parent and a link in other namespaces."""
    wi.create_label(SYSTEM, org.acme, "bug")
    epic = wi.create_item(SYSTEM, org.acme, "epic", "Epic")
    issue = wi.create_item(SYSTEM, org.api, "issue", "One", {"parent_id": epic, "labels": ["bug"]})
    wi.link_items(SYSTEM, issue, wi.create_item(SYSTEM, org.web, "issue", "Two"), "blocks")
    return issue


@pytest.fixture
def copy(cli, load):
    return lambda path: load(cli("export", f"acme{path}").stdout, into=f"copy{path}")


def relations(load):
    issue = "copy/platform/api#1"
    return load.item(issue)["parent_id"], load.links(issue)


def test_an_export_of_a_part_updates_that_part_and_keeps_what_leads_out(wi, load, related, copy):
    copy("")
    before = relations(load)
    assert before == (load.id("copy#1"), [("blocks", "copy/platform/web#1")])
    wi.update_item(SYSTEM, related, {"title": "New"})

    report = copy("/platform/api")
    assert (report["created"], report["updated"], report["added"]) == (0, 1, {})
    assert (load.item("copy/platform/api#1")["title"], relations(load)) == ("New", before)
    assert report["notices"][KEPT]["count"] == 2

    wi.set_parent(SYSTEM, related, None)
    wi.unlink_items(SYSTEM, related, load.id("acme/platform/web#1"))
    assert copy("")["created"] == 0
    assert relations(load) == (None, [])


def test_an_export_of_the_whole_completes_an_earlier_one_of_a_part(wi, org, load, related, copy):
    wi.create_namespace(SYSTEM, "acme/platform/platform", "project")
    wi.create_item(SYSTEM, wi.namespace_id(SYSTEM, "acme/platform/platform"), "issue", "Namesake")

    assert [copy(path)["created"] for path in ("/platform/api", "", "/platform")] == [1, 3, 0]
    assert relations(load) == (load.id("copy#1"), [("blocks", "copy/platform/web#1")])
