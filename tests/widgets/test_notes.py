import pytest

from pywi import errors
from tests.support.feed import pages


def bodies(notes):
    return [note.body for note in notes]


def test_any_reader_may_comment_and_notes_page_oldest_first(wi, org, item):
    for n in range(5):
        wi.create_note(org.guest, item, f"Note {n}")
    notes = pages(wi.list_notes, org.guest, item)
    assert [(n.body, n.author_id) for n in notes] == [(f"Note {n}", org.guest) for n in range(5)]
    assert wi.get_item(org.guest, item)["notes_count"] == 5
    wi.delete_note(org.guest, notes[1].id)
    assert bodies(wi.list_notes(org.guest, item, 1, notes[1].cursor)) == ["Note 2"]


def test_replies_join_the_thread_and_outlive_its_first_note(wi, org, item):
    first = wi.create_note(org.guest, item, "Question")
    wi.create_note(org.guest, item, "Aside")
    answer = wi.create_note(org.owner, item, "Answer", {"reply_to_id": first})
    wi.delete_note(org.guest, first)
    wi.create_note(org.guest, item, "Thanks", {"reply_to_id": answer})
    assert bodies(wi.list_notes(org.guest, item, thread_id=first)) == ["Answer", "Thanks"]

    other = wi.create_item(org.owner, org.api, "issue", "Other")
    with pytest.raises(errors.NotFound):
        wi.create_note(org.owner, other, "Astray", {"reply_to_id": answer})


def test_internal_notes_do_not_exist_below_reporter_even_for_the_items_author(wi, org):
    item = wi.create_item(org.guest, org.api, "issue", "Mine")
    note = wi.create_note(org.reporter, item, "Hush", {"internal": True})
    wi.create_note(org.owner, item, "Reply", {"reply_to_id": note})
    assert [n.internal for n in wi.list_notes(org.reporter, item)] == [True, True]
    assert wi.list_notes(org.guest, item) == []
    seen = wi.get_item(org.guest, item)
    assert (seen["notes_count"], seen["participants"]) == (0, [org.guest])
    for attempt in [
        lambda: wi.create_note(org.guest, item, "x", {"reply_to_id": note}),
        lambda: wi.update_note(org.guest, note, "x"),
        lambda: wi.delete_note(org.guest, note),
        lambda: wi.set_reaction(org.guest, item, "eyes", note_id=note),
        lambda: wi.list_reactions(org.guest, item, note),
    ]:
        with pytest.raises(errors.NotFound, match=f"^note {note} not found"):
            attempt()
    with pytest.raises(errors.Forbidden):
        wi.create_note(org.guest, item, "x", {"internal": True})
    with pytest.raises(errors.InvalidArgument):
        wi.create_note(org.owner, item, "x", {"reply_to_id": note, "internal": False})


def test_authors_and_maintainers_edit_and_delete(wi, org, item):
    note = wi.create_note(org.guest, item, "Typo")
    for actor, refusal in (org.developer, errors.Forbidden), (org.stranger, errors.NotFound):
        with pytest.raises(refusal):
            wi.update_note(actor, note, "Mine now")
        with pytest.raises(refusal):
            wi.delete_note(actor, note)
    assert [wi.update_note(org.guest, note, "Fixed") for _ in range(2)] == [1, 1]
    [edited] = wi.list_notes(org.guest, item)
    assert (edited.body, edited.last_edited_by_id) == ("Fixed", org.guest)
    wi.delete_note(org.maintainer, note)

    history = wi.item_history(org.guest, item)[1:]
    assert [(row.action, row.actor_id) for row in history] == [
        ("note_added", org.guest),
        ("note_edited", org.guest),
        ("note_deleted", org.maintainer),
    ]
    assert "Fixed" not in str(history)


def test_of_two_edits_from_one_version_the_second_is_refused(wi, org, item, race):
    note = wi.create_note(org.guest, item, "Start")
    race(
        lambda s: s.update_note(org.guest, note, "One", 0),
        lambda s: s.update_note(org.owner, note, "Two", 0),
        errors.StaleVersion.sqlstate,
    )


def test_a_comment_that_meets_the_items_deletion_finds_no_item(wi, org, item, race):
    race(
        lambda s: s.delete_item(org.owner, item),
        lambda s: s.create_note(org.guest, item, "Late"),
        errors.NotFound.sqlstate,
    )


def test_an_import_gives_authors_and_times_and_is_all_or_nothing(wi, org, item):
    times = ["2015-06-01T00:00:00.000001Z", "0001-01-01", "1969-12-31T23:59:59.5Z", "9999-12-31"]
    notes = [
        {"item_id": item, "body": at, "author_id": org.stranger, "created_at": at}
        for at in times * 2
    ]
    with pytest.raises(errors.NotFound):
        wi.create_notes(org.system, [*notes, {"item_id": item, "body": "x", "author_id": 999}])
    ids = wi.create_notes(org.system, notes)
    listed = pages(wi.list_notes, org.guest, item)
    assert [(n.body, n.id) for n in listed] == sorted(zip(times * 2, ids, strict=True))
    assert {n.author_id for n in listed} == {org.stranger}
    for fields in {"author_id": org.guest}, {"created_at": times[0]}:
        with pytest.raises(errors.Forbidden):
            wi.create_note(org.owner, item, "Forged", fields)


@pytest.mark.parametrize(
    ("body", "fields", "refusal"),
    [
        (" \n", {}, errors.InvalidArgument),
        (None, {}, errors.InvalidArgument),
        ("x" * (2**20 + 1), {}, errors.LimitExceeded),
        ("x", {"colour": 1}, errors.UnknownKey),
    ],
    ids=["blank", "null", "long", "key"],
)
def test_bad_notes_are_refused(wi, org, item, body, fields, refusal):
    with pytest.raises(refusal):
        wi.create_note(org.owner, item, body, fields)
