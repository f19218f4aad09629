import pytest

from pywi import errors
from tests.support import blocked, together


def issue(namespace, title, **fields):
    return {"namespace_id": namespace, "type": "issue", "title": title, **fields}


def test_a_created_item_reads_back_with_its_fields(wi, org):
    fields = {
        "description": "Steps:\r\n1. 'quote' \\ %",
        "confidential": True,
        "assignees": [org.guest, org.owner],
        "labels": ["backend", "bug"],
        "start_date": "2026-01-05",
        "due_date": "2026-02-28",
        "weight": 3,
        "health_status": "at_risk",
    }
    item = wi.get_item(org.owner, wi.create_item(org.reporter, org.api, "Issue", "Crash", fields))

    assert {key: item[key] for key in fields} == fields
    assert (item["reference"], item["type"]) == ("acme/platform/api#1", "issue")
    assert (item["state"], item["author_id"], item["lock_version"]) == ("opened", org.reporter, 0)


def test_numbers_count_per_namespace_across_types_in_input_order(wi, org):
    places = [org.api, org.web, org.api, org.acme, org.api]
    types = ["issue", "task", "incident", "epic", "task"]
    items = [issue(p, "x") | {"type": t} for p, t in zip(places, types, strict=True)]

    ids = wi.create_items(org.owner, items)

    assert [wi.get_item(org.owner, id)["iid"] for id in ids] == [1, 1, 2, 1, 3]


def test_an_empty_batch_creates_nothing(wi, org):
    assert wi.create_items(org.owner, []) == []


def test_given_numbers_are_kept_and_the_next_follows_the_highest(wi, org):
    wi.create_items(org.system, [issue(org.api, "old", iid=n) for n in (2, 3, 500)])
    with pytest.raises(errors.AlreadyExists, match="number 2"):
        wi.create_items(org.system, [issue(org.api, "again", iid=2)])
    with pytest.raises(errors.AlreadyExists, match="number 7"):
        wi.create_items(org.system, [issue(org.api, "twice", iid=7)] * 2)

    assert wi.get_item(org.owner, wi.create_item(org.owner, org.api, "issue", "new"))["iid"] == 501


def test_the_number_of_a_deleted_item_is_never_used_again(wi, org):
    wi.delete_item(org.owner, wi.create_item(org.owner, org.api, "issue", "gone"))

    assert wi.get_item(org.owner, wi.create_item(org.owner, org.api, "issue", "next"))["iid"] == 2
    with pytest.raises(errors.AlreadyExists):
        wi.create_item(org.system, org.api, "issue", "reuse", {"iid": 1})
    with pytest.raises(errors.NotFound):
        wi.item_id(org.owner, "acme/platform/api#1")


def test_the_system_actor_gives_authors_and_times_in_any_session_zone(wi, org):
    wi.sql("SET TimeZone = 'Asia/Tokyo'")
    wi.sql("SET DateStyle = 'SQL, DMY'")
    past = {
        "author_id": org.guest,
        "state": "closed",
        "created_at": "2020-03-04 05:06:07",
        "updated_at": "2020-03-05T09:00:00+09:00",
        "closed_at": "2020-03-04T23:00:00.25Z",
    }
    item = wi.get_item(org.owner, wi.create_item(org.system, org.api, "issue", "Old", past))

    assert item["author_id"] == org.guest
    assert item["created_at"] == "2020-03-04T05:06:07+00:00"
    assert item["updated_at"] == "2020-03-05T00:00:00+00:00"
    assert item["closed_at"] == "2020-03-04T23:00:00.25+00:00"


def test_sixteen_connections_get_distinct_numbers(wi, org, connect):
    def create(session):
        return lambda: [session.create_item(org.owner, org.api, "issue", "x") for _ in range(50)]

    together(*(create(connect()) for _ in range(16)))

    assert wi.column("SELECT iid FROM wi.work_items ORDER BY iid") == list(range(1, 801))


def test_an_idempotency_key_makes_a_create_repeatable(wi, org):
    key = {"idempotency_key": "k"}
    first = wi.create_item(org.owner, org.api, "issue", "Once", key)

    assert wi.create_item(org.owner, org.api, "issue", "Once", key) == first
    with pytest.raises(errors.IdempotencyConflict):
        wi.create_item(org.owner, org.api, "issue", "Other", key)
    assert wi.create_item(org.reporter, org.api, "issue", "Once", key) != first
    assert wi.create_item(org.owner, org.web, "issue", "Once", key) != first


def test_a_batch_may_repeat_keys_of_its_own_and_of_earlier_calls(wi, org):
    a, b = issue(org.api, "a", idempotency_key="a"), issue(org.api, "b", idempotency_key="b")
    [earlier] = wi.create_items(org.owner, [a])

    ids = wi.create_items(org.owner, [b, a, issue(org.api, "c"), b, issue(org.api, "c")])

    assert ids[1] == earlier
    assert ids[3] == ids[0]
    assert [wi.get_item(org.owner, id)["iid"] for id in ids] == [2, 1, 3, 2, 4]


def test_a_double_submit_makes_one_item(wi, org, connect, isolation):
    first, second = connect(isolation), connect(isolation)
    call = (org.owner, org.api, "issue", "Once", {"idempotency_key": "k"})
    id = first.create_item(*call)
    waiting = blocked(second, second.create_item, *call)
    first.commit()

    if isolation != "read committed":
        assert waiting.exception().sqlstate == "40001"
        second.rollback()
        assert second.create_item(*call) == id
    else:
        assert waiting.result() == id
    second.commit()
    assert wi.value("SELECT count(*) FROM wi.work_items") == 1


def test_a_plain_insert_gets_its_number_path_and_description_row(wi, org):
    id = wi.value(
        "INSERT INTO wi.work_items (namespace_id, type, title, labels)"
        " VALUES (%s, 'issue', 'By hand', '{Bug}') RETURNING id",
        [org.api],
    )

    [row] = wi.sql("SELECT * FROM wi.work_items_wide")
    assert (row.id, row.iid, row.traversal_ids) == (id, 1, [org.acme, org.platform, org.api])
    assert wi.update_item(org.owner, id, {"description": "Text"}) == 1


@pytest.mark.parametrize(
    "text",
    [
        " ".join(f"w{n:x}" for n in range(200_000))[: 2**20],
        "".join(chr(0x4E00 + (n * n * 31 + n // 7) % 20_000) for n in range(2**20 // 3)),
        "x" * 2**20,
    ],
    ids=["distinct words", "chinese", "one word"],
)
def test_a_description_at_the_limit_is_saved_whole(wi, org, text):
    id = wi.create_item(org.owner, org.api, "issue", "Long", {"description": text})

    assert wi.get_item(org.owner, id)["description"] == text
