KEYS = {
    "description": {"description", "description_html", "cached_markdown_version"},
    "notes": {"notes_count"},
    "notifications": {"subscribed"},
    "current_user_todos": {"current_user_todos"},
    "award_emoji": {"award_emoji"},
    "participants": {"participants"},
    "custom_fields": {"custom"},
    "assignees": {"assignees"},
    "hierarchy": {"parent_id"},
    "labels": {"labels"},
    "milestone": {"milestone"},
    "start_and_due_date": {"start_date", "due_date"},
    "health_status": {"health_status"},
    "weight": {"weight"},
    "iteration": {"iteration"},
    "progress": {"progress"},
    "verification_status": {"verification_status"},
    "test_reports": {"test_reports_count"},
    "color": {"color"},
    "time_tracking": {"time_estimate", "time_spent"},
    "status": {"status"},
}
COMMON = """description notes notifications current_user_todos award_emoji linked_items participants
            custom_fields"""
WORK = "assignees hierarchy labels"
PLANNED = f"{WORK} milestone start_and_due_date weight time_tracking"
WIDGETS = {
    "issue": f"{PLANNED} health_status iteration status",
    "incident": f"{WORK} milestone iteration time_tracking",
    "test_case": "labels time_tracking",
    "requirement": "verification_status test_reports time_tracking",
    "task": f"{PLANNED} iteration status",
    "objective": f"{WORK} milestone health_status progress",
    "key_result": f"{WORK} start_and_due_date health_status progress",
    "epic": f"{PLANNED} health_status color",
    "feature": f"{PLANNED} health_status color",
    "ticket": f"{PLANNED} health_status iteration",
}


def test_get_item_has_the_keys_of_exactly_the_types_widgets(wi, org):
    for type_, own in WIDGETS.items():
        seen = wi.get_item(org.guest, wi.create_item(org.owner, org.acme, type_, "Title"))
        widgets = f"{COMMON} {own}".split()
        assert seen["widgets"] == sorted(widgets)
        expected = set().union(*(KEYS.get(widget, ()) for widget in widgets))
        assert seen.keys() & set().union(*KEYS.values()) == expected, type_
