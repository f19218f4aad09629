from tests.support.legacy import ROOT, build_legacy, not_on_citus

EXAMPLE = ROOT / "examples/adoption"


@not_on_citus
def test_the_example_tracker_goes_through_every_step_twice_on_the_command_line(wi, cli):
    build_legacy(wi, [EXAMPLE / "tracker.sql"])
    mapping = ["--mapping", EXAMPLE / "mapping.sql"]

    def step(*arguments):
        results = [cli("adopt", *arguments) for _ in range(2)]
        assert [result.exit_code for result in results] == [0, 0], results[0].output
        return results[1].output

    assert "are kept, without indexes: severity." in step("plan", "--in-place", *mapping)
    step("start", *mapping)
    assert "Upserts" in step("plan")
    assert cli("install").exit_code == 0
    assert wi.value("SELECT count(*) FROM pg_indexes WHERE indexname ~ '_substrings$'") == 0
    wi.sql("UPDATE tickets SET done = true WHERE ticket_id = 2")
    step("backfill")
    assert "pywi adopt verify" in cli("adopt", "cutover", "--yes").output
    assert "0 different" in step("verify")
    assert cli("adopt", "cutover", input="n\n").exit_code == 1
    step("cutover", "--yes")
    assert cli("install").exit_code == 0
    step("finish", "--yes")
    assert step("status").endswith("Phase: finished.\n")

    new = wi.value("INSERT INTO tickets (board_id, summary) VALUES (1, 'New') RETURNING ticket_id")
    wi.sql("INSERT INTO tags (ticket_id, tag) VALUES (%s, 'fresh'), (2, 'gone')", [new])
    wi.sql("DELETE FROM tags WHERE tag = 'gone'")
    items = wi.list_items(1, wi.namespace_id(1, "ops"), sort="title_asc")
    assert [(item.reference, item.state, item.labels, item.assignees) for item in items] == [
        ("ops#1", "opened", ["storage"], [2]),
        ("ops#3", "opened", ["fresh"], []),
        ("ops#2", "closed", [], []),
    ]
    assert [note.body for note in wi.list_notes(1, 1)] == ["On it."]
    assert wi.column("SELECT severity FROM tickets ORDER BY ticket_id") == [
        "high",
        "normal",
        "normal",
    ]
