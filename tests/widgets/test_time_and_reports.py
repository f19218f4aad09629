import pytest

from pywi import errors
from tests.support.feed import pages


def test_time_spent_is_the_sum_of_the_logs(wi, org, item):
    wi.log_time(org.reporter, item, 3600, {"summary": "Design"})
    early = wi.log_time(org.developer, item, 1800, {"spent_at": "2020-01-01"})
    wi.log_time(org.reporter, item, -600)
    assert [log.seconds for log in pages(wi.list_time_logs, org.guest, item)] == [1800, 3600, -600]
    assert wi.get_item(org.guest, item)["time_spent"] == 4800

    with pytest.raises(errors.Forbidden):
        wi.delete_time_log(org.reporter, early)
    with pytest.raises(errors.NotFound, match=r"^time log"):
        wi.delete_time_log(org.stranger, early)
    wi.delete_time_log(org.developer, early)
    assert wi.item_history(org.guest, item)[-1].data["time_spent"] == {"from": 4800, "to": 3000}


def test_time_spent_cannot_fall_below_zero(wi, org, item, race):
    log = wi.log_time(org.owner, item, 100)

    def correct(session):
        return session.log_time(org.owner, item, -60)

    race(correct, correct, errors.InvalidArgument.sqlstate)
    with pytest.raises(errors.InvalidArgument):
        wi.delete_time_log(org.owner, log)
    assert wi.get_item(org.guest, item)["time_spent"] == 40


def test_logging_time_needs_reporter_the_widget_and_some_time(wi, org, item):
    objective = wi.create_item(org.owner, org.api, "objective", "Goal")
    for actor, target, seconds, refusal in [
        (org.guest, item, 60, errors.Forbidden),
        (org.owner, objective, 60, errors.MissingWidget),
        (org.owner, item, 0, errors.InvalidArgument),
        (org.owner, item, -(2**31), errors.InvalidArgument),
    ]:
        with pytest.raises(refusal):
            wi.log_time(actor, target, seconds)


def test_the_latest_report_verifies_a_requirement(wi, org):
    requirement = wi.create_item(org.owner, org.api, "requirement", "Fast")

    def status():
        return wi.get_item(org.guest, requirement)["verification_status"]

    assert status() == "unverified"
    wi.add_test_report(org.reporter, requirement, "failed", {"summary": "Build 1"})
    assert status() == "failed"
    wi.add_test_report(org.reporter, requirement, "passed")
    wi.add_test_report(org.system, requirement, "failed", {"created_at": "2020-01-01"})
    assert status() == "satisfied"
    reports = pages(wi.list_test_reports, org.guest, requirement)
    assert [(r.result, r.summary) for r in reports] == [
        ("passed", None),
        ("failed", "Build 1"),
        ("failed", None),
    ]
    change = wi.item_history(org.guest, requirement)[2].data["verification_status"]
    assert change == {"from": "failed", "to": "satisfied"}


def test_reports_need_reporter_the_widget_and_a_result(wi, org, item):
    requirement = wi.create_item(org.owner, org.api, "requirement", "Fast")
    for actor, target, result, refusal in [
        (org.guest, requirement, "passed", errors.Forbidden),
        (org.owner, item, "passed", errors.MissingWidget),
        (org.owner, requirement, "maybe", errors.InvalidArgument),
    ]:
        with pytest.raises(refusal):
            wi.add_test_report(actor, target, result)
