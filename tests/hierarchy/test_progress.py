import pytest

from pywi import errors


def progress(wi, item, actor=-1):
    return wi.get_item(actor, item)["progress"]


@pytest.mark.parametrize(
    ("start", "current", "end", "percent"),
    [
        (None, None, None, None),
        (None, 29, None, 29),
        (0, 2, 3, 66),
        (0, 0.29, 1, 29),
        (500, 200, 100, 75),
        (10, 5, 20, 0),
        (10, 1e18, 20, 100),
    ],
)
def test_a_leaf_goes_from_start_to_end(wi, new, start, current, end, percent):
    item = new("key_result", progress_start=start, progress_current=current, progress_end=end)
    assert progress(wi, item) == percent


def test_a_percentage_sets_the_current_value(wi, org, new):
    item = new("key_result", progress_start=10, progress_end=13)
    wi.update_item(org.reporter, item, {"progress": 33})
    fields = {k: v for k, v in wi.get_item(org.guest, item).items() if k.startswith("progress")}
    assert fields == {
        "progress": 33,
        "progress_start": 10,
        "progress_current": 10.99,
        "progress_end": 13,
    }
    assert wi.update_item(org.reporter, item, fields) == 1
    wi.update_item(org.reporter, item, {"progress": None})
    assert progress(wi, item) is None


def test_a_parents_is_the_truncated_mean_of_its_direct_children(wi, org, new):
    top = new("objective", progress=5)
    middle = new("objective", top)
    new("key_result", top, progress=100, confidential=True)
    results = [new("key_result", middle, progress=percent) for percent in (50, 51, None)]
    assert (progress(wi, middle), progress(wi, top, org.guest)) == (33, 66)
    assert [row.progress for row in wi.get_tree(org.guest, top)] == [66, 33, 50, 51, None]
    wi.delete_item(org.system, results[2])
    assert progress(wi, top) == 75
    wi.sql("UPDATE wi.work_items SET parent_id = NULL")
    assert progress(wi, top) == 5


def test_progress_is_hidden_while_the_type_lacks_the_widget(wi, org, new):
    wi.sql(
        """INSERT INTO wi.work_item_hierarchy_restrictions (parent_type, child_type)
           VALUES ('objective', 'issue')"""
    )
    objective = new("objective")
    result = new("key_result", objective, progress=80)
    convert = "UPDATE wi.work_items SET type = %s WHERE id = %s"
    wi.sql(convert, ["issue", result])
    assert progress(wi, objective) == 0
    assert "progress" not in wi.get_item(org.system, result)
    wi.sql(convert, ["key_result", result])
    assert progress(wi, objective) == 80


@pytest.mark.parametrize(
    "fields",
    [
        {"progress": 101},
        {"progress": 1.5},
        {"progress_current": "1"},
        {"progress_end": 1e19},
        {"progress_end": 0},
        {"progress_start": 7, "progress_end": 7},
    ],
)
def test_bad_progress_is_refused(new, fields):
    with pytest.raises(errors.InvalidArgument, match="progress"):
        new("key_result", **fields)


def test_progress_needs_the_widget_and_finite_values(wi, new):
    with pytest.raises(errors.MissingWidget):
        new("issue", progress=1)
    new("key_result")
    with pytest.raises(errors.InvalidArgument, match="finite"):
        wi.sql("UPDATE wi.work_items SET progress_current = 'NaN'")
