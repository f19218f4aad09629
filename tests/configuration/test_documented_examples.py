import json
import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_configuration_examples_run_in_order(wi, org):
    for example in examples("configuration.md", "sql"):
        wi.sql(example.replace(":actor", str(org.maintainer)).replace(":root", str(org.acme)))
    assert wi.get_item(org.guest, wi.item_id(org.guest, "acme#1"))["custom"] == {"Impact": "High"}


def test_the_example_scheme_applies(wi, org):
    [scheme] = map(json.loads, examples("schemes.md", "json"))
    wi.apply_scheme(org.maintainer, org.acme, scheme)
    assert [s.name for s in wi.list_statuses(org.guest, org.acme)] == ["Open", "Mitigated"]
    assert wi.apply_scheme(org.maintainer, org.acme, scheme) == []
