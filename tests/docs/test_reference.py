from tools.reference import COMMAND, REFERENCE, render


def test_the_reference_is_what_the_catalogue_says(wi):
    committed = REFERENCE.read_text(encoding="utf-8").splitlines()
    assert committed == render(wi.connection, wi.schema).splitlines(), (
        f"docs/reference.md is stale. Regenerate it with: {COMMAND}"
    )
