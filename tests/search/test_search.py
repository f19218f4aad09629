import unicodedata
from itertools import product

import psycopg
import pytest
from click.testing import CliRunner
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from pywi import errors
from pywi.cli import main
from pywi.client import Client

TEXTS = {
    "login": ("Login fails on Safari", "The session expired while running the tests."),
    "cologne": ("Büro in Köln", "Straße gesperrt, ＡＢＣ１２３ prüfen"),
    "key": ("Port PROJ-123 to app/models/user.rb", "See <div>configuration</div> for 100% of it!"),
    "japanese": ("ログイン画面で障害が発生", "PostgreSQLの接続が遅い"),
    "chinese": ("支持定时任务", "任务失败，时任经理。队列"),
    "korean": ("로그인 오류가 발생했습니다", None),
    "memory": ("Out of memory", "The server is down."),
    "mention": ("Crash report", "Out the door, then login, login, login and memory"),
}


@pytest.fixture
def find(wi, org):
    names = {
        wi.create_item(org.owner, org.api, "issue", title, {"description": description}): name
        for name, (title, description) in TEXTS.items()
    }

    def names_found(query, sort="created_asc", key="search", **more):
        filter = {key: query, **more}
        rows = wi.list_items(org.owner, org.acme, filter, sort)
        assert wi.count_items(org.owner, org.acme, filter) == len(rows)
        return " ".join(names[row.id] for row in rows)

    return names_found


def test_words_are_stemmed_and_folded(find):
    expected = {
        "runs": "login",
        "SAFARI failing": "login",
        "safari memory": "",
        "koln": "cologne",
        "BÜRO strasse": "cologne",
        "abc123": "cologne",
        "123": "key",
        "proj-123": "key",
        "models user.rb": "key",
        "configured": "key",
        "the safari": "login",
        "down": "memory",
    }
    assert {query: find(query) for query in expected} == expected


def test_prefixes_phrases_and_exclusions(find):
    expected = {
        "saf": "",
        "saf*": "login",
        "configurat*": "key",
        "runn*": "login",
        "runnx*": "",
        '"out of memory"': "memory",
        "\u201cout of memory\u201d": "memory",
        '"memory of out"': "",
        '"in koln"': "cologne",
        "login -safari": "mention",
        'memory -"out of memory"': "mention",
        "-login -memory -障害 -任务": "cologne key korean",
    }
    assert {query: find(query) for query in expected} == expected


def test_a_prefix_that_is_a_stop_word_finds_that_word_too(wi, org):
    titles = ["Server down", "Server download", "Server shutdown", "Slow down"]
    for title in titles:
        wi.create_item(org.owner, org.api, "issue", title)
    expected = {
        "down*": [0, 1, 3],
        "the down*": [0, 1, 3],
        "server down*": [0, 1],
        "server-down*": [0, 1],
        "server -down*": [2],
    }

    for query, places in expected.items():
        rows = wi.list_items(org.owner, org.acme, {"search": query}, "created_asc")
        assert [row.title for row in rows] == [titles[n] for n in places], query
    assert wi.list_items(org.owner, org.acme, {"search": "down*"}, "relevance")[0].iid == 2


def test_chinese_japanese_and_korean_words_of_any_length(find):
    expected = {
        "障害": "japanese",
        "害": "japanese",
        "生": "japanese",
        "ﾛｸﾞｲﾝ": "japanese",
        "画面で障害": "japanese",
        "postgresql 接続": "japanese",
        '"postgresqlの接続"': "japanese",
        "害障": "",
        "오류": "korean",
        "오": "korean",
        "定时任务": "chinese",
        "定时任经理": "",
        "理队": "",
    }
    assert {query: find(query) for query in expected} == expected


def test_the_parts_of_a_key_or_version_must_be_together(wi, org):
    for title in ("PROJ-123 needs 1.2.3", "PROJ-7 took 123 ms on 3.2.1"):
        wi.create_item(org.owner, org.api, "issue", title)

    for query in ("proj-123", "1.2.3", "PROJ-12*", "-proj-7"):
        rows = wi.list_items(org.owner, org.acme, {"search": query})
        assert [row.title for row in rows] == ["PROJ-123 needs 1.2.3"], query


def test_every_start_of_a_word_finds_it(wi, org):
    words = ["making", "copying", "visibility", "dying", "skies", "usability", "operational"]
    ids = {word: wi.create_item(org.owner, org.api, "issue", word) for word in words}

    for word in words:
        for start in (word[:n] for n in range(2, len(word) + 1)):
            rows = wi.list_items(org.owner, org.acme, {"search": start + "*"})
            assert [row.id for row in rows] == [ids[word]], start


def test_signs_and_other_scripts_do_not_hide_a_word_in_the_c_locale(pywi_server, empty_dsn):
    titles = {
        "windows": "Windows™ crash",
        "--force": "git push --force",
        "1080": "1920×1080",
        "software": "soft\u00adware",
        "त्रुटि": "यह त्रुटि।",
        "خطأ": "خطأ، كبير",
        "ספר": "בית־ספר",
        "ระบบ": "เข้าสู่ระบบล้มเหลว",
        "ログインerr*": "ログインerror発生",
        "ошибка": "ОШИБКА",
    }
    with psycopg.connect(pywi_server, autocommit=True) as admin:
        name = sql.Identifier(conninfo_to_dict(empty_dsn)["dbname"])
        admin.execute(sql.SQL("DROP DATABASE {}").format(name))
        create = "CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'"
        admin.execute(sql.SQL(create).format(name))
    assert CliRunner().invoke(main, ["install", "--dsn", empty_dsn]).exit_code == 0
    with psycopg.connect(empty_dsn, autocommit=True) as connection:
        wi = Client(connection, "wi")
        system = wi.system_actor()
        root = wi.create_namespace(system, "acme")
        for title in titles.values():
            wi.create_item(system, root, "issue", title)

        for query, title in titles.items():
            assert [row.title for row in wi.list_items(system, root, {"search": query})] == [title]


def test_russian_endings_are_stemmed(wi, org):
    wi.sql("ALTER TEXT SEARCH CONFIGURATION wi.search ALTER MAPPING FOR word WITH russian_stem")
    for title in ("КРАСНЫЙ", "красная", unicodedata.normalize("NFD", "красной")):
        wi.create_item(org.owner, org.api, "issue", title)

    assert wi.count_items(org.owner, org.acme, {"search": "красные"}) == 3


def test_punctuation_never_raises(find):
    for query in ["%", "!", "'", "\\", "&|()", ":*", '"', "-", "*", "a:b'c\\", "[^", "（＼）"]:
        assert find(query) == "", query
    assert find("") == find("  ") == " ".join(TEXTS)


def test_a_title_match_comes_first_and_can_be_asked_for_alone(find):
    assert find("login", "relevance") == "login mention"
    assert find("memory", "relevance") == "memory mention"
    assert find("login", search_in="title") == "login"
    assert find("接続", search_in="title") == ""
    assert find("障害", search_in="title") == "japanese"


@pytest.mark.parametrize("index", ["with", "without"])
def test_substring_search_takes_the_text_as_it_is(wi, find, index):
    if index == "without":
        wi.sql("DROP INDEX IF EXISTS wi.work_item_descriptions_substrings")
    expected = {"AFAR": "login", "0% o": "key", "%": "key", "_": "", "\\": "", "KÖL": "cologne"}
    assert {text: find(text, key="substring") for text in expected} == expected
    assert find("Safari\nThe", key="substring") == ""
    assert find("ogin", key="substring", search_in="title") == "login"


def test_an_edit_is_searchable_at_commit(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "apple", {"description": "pear"})
    wi.update_item(org.owner, item, {"title": "cherry"})
    wi.update_item(org.owner, item, {"description": "plum"})

    words = ["apple", "pear", "cherry", "plum"]
    assert [wi.count_items(org.owner, org.acme, {"search": w}) for w in words] == [0, 0, 1, 1]


def test_the_end_of_a_description_at_the_limit_is_searchable(wi, org):
    text = " ".join(f"w{n:x}" for n in range(200_000))[: 2**20 - 40] + " final needle 障害"
    wi.create_item(org.owner, org.api, "issue", "Long", {"description": text})

    for query in ("needle", '"final needle"', "障害", "w0"):
        assert wi.count_items(org.owner, org.acme, {"search": query}) == 1
    assert wi.count_items(org.owner, org.acme, {"search": "needle", "search_in": "title"}) == 0


def test_relevance_pages_exactly_and_needs_a_search(wi, org):
    items = [
        {
            "namespace_id": org.api,
            "type": "issue",
            "title": "x",
            "description": "word " * (n % 3 + 1),
        }
        for n in range(20)
    ]
    ids = wi.create_items(org.owner, items)
    found, after = [], None
    while page := wi.list_items(org.owner, org.acme, {"search": "word"}, "relevance", 3, after):
        found, after = found + [row.id for row in page], page[-1].cursor

    assert found == sorted(ids, key=lambda id: (ids.index(id) % 3, id), reverse=True)
    with pytest.raises(errors.InvalidArgument, match="needs a search"):
        wi.list_items(org.owner, org.acme, {}, "relevance")


def test_a_rare_pair_is_found_through_the_index(wi, org, find):
    wi.create_items(org.owner, [{"namespace_id": org.web, "type": "issue", "title": "x"}] * 200)

    assert wi.explain_list(org.owner, org.acme, {"search": "障害"})[-1].plan == "by_words"


def test_words_of_every_frequency_page_exactly_for_a_member_of_some_projects(wi, org):
    projects = [wi.create_namespace(org.owner, f"acme/p{n}", "project") for n in range(8)]
    for project in projects[:6]:
        wi.set_member(org.owner, project, org.stranger, "guest")
    # The newest items have only "always", so no sample sees the others.
    holders = {"always": range(1500), "old": range(1400), "half": range(0, 1400, 2), "rare": [7, 9]}
    items = [
        {
            "namespace_id": projects[n % 8],
            "type": "issue",
            "title": " ".join(word for word, places in holders.items() if n in places),
            "confidential": n % 5 == 0,
            "state": "closed" if n % 3 == 0 else "opened",
        }
        for n in range(1500)
    ]
    ids, plans = wi.create_items(org.system, items), set()

    for (word, places), actor, sort in product(
        holders.items(), (org.owner, org.stranger), ("created_desc", "created_asc")
    ):
        readable = [n for n in places if actor == org.owner or (n % 8 < 6 and n % 5)]
        seen = [ids[n] for n in readable if n % 3]
        case = (actor, org.acme, {"search": word, "state": "opened"}, sort, 4)
        first = wi.list_items(*case)
        rows = first + wi.list_items(*case, first[-1].cursor) if first else []
        assert [row.id for row in rows] == sorted(seen, reverse=sort == "created_desc")[:8], case
        plans.add(tuple(step.plan for step in wi.explain_list(*case))[1:])
    assert plans >= {
        *(("probe_root",), ("by_namespaces",), ("find_words", "by_words")),
        *(("find_words", "probe_root"), ("find_words", "merge_namespaces")),
    }
