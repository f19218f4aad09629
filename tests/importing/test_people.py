from tests.support.imports import github_issue
from tests.support.organisation import SYSTEM

NAMESAKES = """\
Summary,Issue key,Issue Type,Reporter,Reporter Id,Comment
One,AB-1,Task,Jo Li,aaaaaaaaaaaa1,01/Jan/24 9:00 AM;cccccccccccc3;Hello
Two,AB-2,Task,Jo Li,bbbbbbbbbbbb2,
"""


def test_a_display_name_does_not_take_the_account_meant_for_that_username(load, wi):
    mona = wi.create_user(SYSTEM, "mona.lisa")
    impostor = github_issue(2, user={"login": "eve", "name": "Mona"})
    named = github_issue(3, user={"login": "ml", "name": "M. Lisa"})
    load([github_issue(1), impostor, named], "--user=mona=mona.lisa", "--user=M. Lisa=mona.lisa")

    assert [load.item(n)["author_id"] == mona for n in (1, 2, 3)] == [True, False, True]


def test_a_name_that_two_people_share_is_refused_and_their_ids_tell_them_apart(load, wi):
    jo = wi.create_user(SYSTEM, "jo")
    assert "bbbbbbbbbbbb2" in load.refusal(NAMESAKES, "--user", "Jo Li=jo")

    load(NAMESAKES, "--user", "bbbbbbbbbbbb2=jo")
    assert [load.item(n)["author_id"] == jo for n in (1, 2)] == [False, True]


def test_matching_by_name_gives_the_account_to_neither_of_two_namesakes(load, wi):
    jo = wi.create_user(SYSTEM, "Jo Li")
    report = load(NAMESAKES, "--match-users")

    assert len({jo, load.item(1)["author_id"], load.item(2)["author_id"]}) == 3
    assert report["notices"]["users were not matched, since several share their name"]["count"] == 2


def test_someone_who_only_comments_can_be_named(load, wi):
    wi.create_user(SYSTEM, "cy")
    load(NAMESAKES, "--user", "cccccccccccc3=cy")
    assert load.notes(1) == [("cy", "Hello")]
