from benchmarks.stress.run import stress
from benchmarks.stress.tally import FAULTS


def test_a_short_run_finds_no_fault(pytestconfig):
    major = int(pytestconfig.getoption("pywi_postgres") or 0) or None
    tally = stress(major, operations=1500, items=500, seed=1)
    assert tally.faults == {kind: [] for kind in FAULTS}
    assert tally.events["immediate stops of the server"] == 1
    for call in ("create_item", "edit_text", "move_namespace", "check_list", "check_count"):
        assert tally.outcomes[call]["done"] > 0
