from tests.support import blocked, together
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging


def backlog(wi):
    return dict(wi.sql("SELECT path, items_behind FROM wi.move_backlog"))


def test_a_small_move_is_never_behind(wi, org, globex):
    fill(wi, org.api, 99)
    wi.create_item(org.system, org.web, "issue", "Far away", {"iid": 10**12})
    wi.move_namespace(org.owner, org.platform, globex)
    assert (lagging(wi), backlog(wi)) == ([], {})


def test_a_large_move_writes_no_item_and_lists_only_namespaces_that_hold_some(wi, org, globex):
    items = fill(wi, org.api)
    wi.move_namespace(org.owner, org.platform, globex)
    assert lagging(wi) == items
    assert backlog(wi) == {"globex/platform/api": len(items)}


def test_maintain_catches_up_in_batches_and_touches_neither_times_nor_history(wi, org, globex):
    fill(wi, org.api, 300, description="Text")
    fill(wi, org.web, 30)
    wi.move_namespace(org.owner, org.platform, globex)
    state = (
        "SELECT * FROM wi.work_items_wide ORDER BY id",
        "SELECT count(*) FROM wi.work_item_events",
    )
    before = [wi.sql(query) for query in state]

    assert wi.maintain() is True
    assert sum(backlog(wi).values()) == len(lagging(wi)) == 80
    catch_up(wi)
    assert (lagging(wi), backlog(wi)) == ([], {})
    assert [wi.sql(query) for query in state] == before
    assert wi.column("SELECT DISTINCT root_namespace_id FROM wi.work_item_descriptions") == [globex]


def test_long_texts_that_change_root_make_the_batch_smaller(wi, org, globex):
    long = fill(wi, org.api, 5, description="word " * 20_000)
    short = fill(wi, org.api)
    wi.move_namespace(org.owner, org.platform, globex)
    wi.maintain()
    assert lagging(wi) == long[3:] + short


def test_a_move_back_before_catch_up_leaves_nothing_to_rewrite(wi, org, globex):
    fill(wi, org.api)
    wi.move_namespace(org.owner, org.platform, globex)
    [meanwhile] = fill(wi, org.api, 1)
    wi.move_namespace(org.owner, org.platform, org.acme)
    assert lagging(wi) == [meanwhile]
    before = wi.sql("SELECT id, xmin FROM wi.work_items WHERE id <> %s ORDER BY id", [meanwhile])
    catch_up(wi)
    assert (lagging(wi), backlog(wi)) == ([], {})
    assert set(before) < set(wi.sql("SELECT id, xmin FROM wi.work_items"))


def test_moves_that_overlap_leave_items_under_several_roots_and_all_catch_up(wi, org, globex):
    initech = wi.create_namespace(org.owner, "initech")
    items = fill(wi, org.api, 300, description="Text")
    wi.move_namespace(org.owner, org.platform, globex)
    wi.maintain()
    wi.move_namespace(org.owner, globex, initech)
    fill(wi, org.api, 1)
    assert wi.value("SELECT count(DISTINCT root_namespace_id) FROM wi.work_items") == 3
    assert wi.verify() == []
    assert {wi.get_item(org.owner, item)["description"] for item in items[::50]} == {"Text"}
    catch_up(wi)
    assert (lagging(wi), backlog(wi)) == ([], {})


def test_an_item_that_is_being_edited_is_skipped_and_done_later(wi, org, globex, connect):
    items = fill(wi, org.api, 300)
    wi.move_namespace(org.owner, org.platform, globex)
    editor = connect("read committed")
    editor.update_item(org.owner, items[7], {"description": "Edited"})
    catch_up(wi)
    assert lagging(wi) == [items[7]]
    assert wi.verify() == []
    editor.commit()
    catch_up(wi)
    assert (lagging(wi), backlog(wi)) == ([], {})
    assert wi.get_item(org.owner, items[7])["description"] == "Edited"


def test_a_batch_that_is_killed_loses_nothing(wi, org, globex, connect):
    items = fill(wi, org.api)
    wi.move_namespace(org.owner, org.platform, globex)
    worker = connect("read committed")
    worker.maintain()
    assert wi.maintain() is False
    edit = blocked(wi, wi.update_item, org.owner, items[0], {"title": "Edited"})
    worker.connection.close()
    edit.result()
    assert lagging(wi) == items
    catch_up(wi)
    assert lagging(wi) == []


def test_several_workers_share_the_work(wi, org, globex, connect):
    for namespace in (org.platform, org.api, org.web):
        fill(wi, namespace, 260)
    wi.move_namespace(org.owner, org.platform, globex)
    together(*(lambda worker=worker: catch_up(worker) for worker in [wi, connect(), connect()]))
    assert (lagging(wi), backlog(wi)) == ([], {})


def test_an_item_that_is_renumbered_behind_the_place_of_catch_up_is_not_missed(wi, org, globex):
    wi.create_item(org.system, org.api, "issue", "First", {"iid": 10})
    items = fill(wi, org.api, 300)
    wi.move_namespace(org.owner, org.platform, globex)
    wi.maintain()
    wi.sql("UPDATE wi.work_items SET iid = 1 WHERE id = %s", [items[-1]])
    catch_up(wi)
    assert lagging(wi) == []


def test_the_command_drains_the_backlog_and_says_so(wi, org, globex, cli):
    fill(wi, org.api, 300)
    wi.move_namespace(org.owner, org.platform, globex)
    result = cli("maintain")
    assert result.stdout == "Done: moved namespaces 1, moved items 300.\nNothing is left to do.\n"
    assert lagging(wi) == []


def test_a_small_move_is_not_behind_when_its_numbers_lie_far_apart(wi, org, globex):
    item = {"namespace_id": org.api, "type": "issue", "title": "Imported"}
    wi.create_items(org.system, [{**item, "iid": n * 5000} for n in range(1, 21)])
    wi.move_namespace(org.owner, org.platform, globex)
    assert (lagging(wi), backlog(wi)) == ([], {})
