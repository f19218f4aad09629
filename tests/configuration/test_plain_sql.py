import pytest

from pywi import errors

HIERARCHY, LINKS = "wi.work_item_hierarchy_restrictions", "wi.work_item_related_link_restrictions"


def test_plain_sql_cannot_narrow_a_restriction_that_items_rely_on(wi, org):
    top = wi.create_item(org.owner, org.acme, "epic", "x")
    epic = wi.create_item(org.owner, org.platform, "epic", "x", {"parent_id": top})
    wi.link_items(org.owner, wi.create_item(org.owner, org.api, "issue", "x"), epic, "blocks")
    wi.set_link_restriction(org.owner, org.acme, "issue", "epic", "blocks")
    for statement in [
        f"UPDATE {HIERARCHY} SET maximum_depth = 1 WHERE child_type = 'epic'",
        f"UPDATE {HIERARCHY} SET parent_type = 'ticket' WHERE child_type = 'epic'",
        f"""INSERT INTO {HIERARCHY} (root_namespace_id, parent_type, child_type)
            VALUES ({org.acme}, 'epic', 'epic')""",
        f"UPDATE {LINKS} SET disabled = true WHERE root_namespace_id = {org.acme}",
    ]:
        with pytest.raises(errors.InUse):
            wi.sql(statement)
    wi.sql(f"UPDATE {HIERARCHY} SET maximum_depth = 2 WHERE child_type = 'epic'")
    with pytest.raises(errors.HierarchyRule):
        wi.create_item(org.owner, org.platform, "epic", "x", {"parent_id": epic})
