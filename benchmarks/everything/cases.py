"""A case for every public function: a floor, a call, and after `<-` a call that comes before it,
whose result is $1.

A floor is a multiple of one of FLOORS: the bare work that the call cannot do without.
"""

import re
from dataclasses import dataclass

# Run by the owner, with the triggers off.
FLOORS = {
    "read": "SELECT * FROM wi.work_items WHERE id = :item",
    "page": "SELECT * FROM wi.work_items WHERE id > :middle ORDER BY id LIMIT 100",
    "write": "UPDATE wi.work_items SET title = 'New', updated_at = now() WHERE id = :plain",
    "scan": "SELECT max(title) FROM wi.work_items",
}

_TABLE = """
write     create_namespace(:owner, 'acme/new', 'project')
write     create_user(-1, 'new')
write*20  delete_namespace(:owner, :spare, true)
write*20  delete_user(-1, :leaver)
scan      erase_user(-1, :leaver)
read      get_namespace(:owner, :project)
read      get_namespace(:outsider, :root)
read      get_user(:owner, :guest)
page      list_members(:owner, :project)
page      list_namespaces(:owner, :root)
page      list_namespaces(:outsider, :root)
page      list_namespaces(:owner)
page      list_namespaces(:owner, :root, '{"recursive": true}')
page      list_namespaces(:owner, :root, '{"recursive": true, "search": "spare"}')
page      list_users(:owner)
page      list_users(:owner, 'leave')
write*20  move_namespace(:owner, :spare, :team)
write*20  move_namespace(:owner, :spare, :side)
write*20  move_namespace(:owner, :project, :team)
write*20  move_namespace(:owner, :project, :side)
read      namespace_id(:owner, :path)
write*20  purge_root(-1, :side)
write     set_member(:owner, :project, :guest, 'reporter')
write     set_member(:owner, :root, :leaver, NULL)
read      system_actor()
write     update_namespace(:owner, :root, '{"name": "New"}')
write     update_namespace(:owner, :root, '{"visibility": "public"}')
write     update_namespace(:owner, :project, '{"path": "renamed"}')
write     update_user(-1, :user, '{"username": "renamed", "external": true}')
read      user_id(:owner, 'guest')

write*100 bulk_update_items(:owner, :ids, '{"labels": ["rare"]}')
write*4   clone_item(:owner, :item)
write     convert_item(:owner, :plain, 'incident')
write*4   convert_item(:owner, :item, 'incident', '{"parent_id": null}')
write     create_item(:owner, :project, 'issue', 'New')
write     create_item(:guest, :project, 'issue', 'New', '{"idempotency_key": "once"}')
write     create_item(-1, :project, 'issue', 'New', '{"iid": 9000000}')
write*4   create_item(:owner, :project, 'issue', 'New', :full)
write*100 create_items(:owner, :children)
write     delete_item(:owner, :middle)
write*4   delete_item(:owner, :item)
write*100 delete_item(:owner, :epic)
read      get_item(:owner, :middle)
read      get_item(:owner, :item)
read      get_item(:owner, :top)
read      get_item(:guest, :top)
read      item_id(:owner, :reference)
write*2   mark_duplicate(:owner, :plain, :middle)
write*2   move_item(:owner, :middle, :spare)
write*2   move_item(:owner, :plain, :side)
write*4   move_item(:owner, :item, :spare)
write*4   promote_item(:owner, :item)
write     update_item(:owner, :middle, '{"title": "New"}')
write     update_item(:owner, :middle, '{"description": "New"}')
write     update_item(:owner, :middle, '{"labels": ["label2", "new"], "assignees": [:guest]}')
write     update_item(:owner, :middle, '{"confidential": true, "custom": {"Cost": 1}}')
write     update_item(:owner, :plain, '{"state": "closed"}')
write*4   update_item(:owner, :task, '{"state": "closed", "due_date": "2050-01-01"}')
write*100 update_items(:owner, :edits)

scan      board(:owner, :root)
scan      board(:owner, :project, 'status', '{"state": "opened"}')
page      board(:owner, :root, 'status', '{"labels": ["rare"]}')
read      count_items(:owner, :root)
read      count_items(:owner, :root, '{"labels": ["rare"]}')
scan      count_items(:guest, :root)
scan      count_items(:owner, :project, '{"state": "opened"}')
read      count_items_by(:owner, :root, 'state')
scan      count_items_by(:owner, :root, 'label')
page      explain_list(:owner, :root)
page      list_items(:owner, :root)
page      list_items(:guest, :root, '{"state": "opened"}', 'updated_desc')
page      list_items(:outsider, :root)
page      list_items(:owner, :group, '{}', 'due_date_asc')
page      list_items(:owner, :project, '{"state": "opened"}', 'rank')
page      list_items(:owner, :project, '{}', 'title_asc')
page      list_items(:owner, :spare)
page      list_items(:owner, :root, '{"labels": ["rare"]}')
page      list_items(:owner, :project, '{"labels": ["label1"], "state": "opened"}')
page      list_items(:owner, :root, '{"milestone": "milestone7"}')
page      list_items(:owner, :root, '{"descendant_of": :top}')
page      list_items(:owner, :root, '{"blocked": true}')
page      list_items(:owner, :root, '{"custom": {"Size": "S"}}')
page      list_items(:owner, :root, '{}', 'custom.Cost_desc')
page      list_items(:user, NULL, '{"assignees": :user, "state": "opened"}')
page      list_items(:owner, NULL, '{"subscribed": true}')
page      list_items(:owner, :root, '{"search": "word1"}')
page      list_items(:owner, :root, '{"search": "plain"}', 'relevance')
page      list_items(:owner, :project, '{"substring": "lain"}')

read      allowed_child_types(:owner, :project, 'epic')
read      allowed_parent_types(:owner, :project, 'issue')
read      get_rollups(:owner, :top)
read      get_rollups(:outsider, :item)
page      get_tree(:owner, :top)
write     link_items(:owner, :plain, :middle)
write     link_items(:owner, :plain, :item, 'blocks')
read*4    list_ancestors(:owner, :task)
page      list_children(:owner, :epic)
read      list_links(:owner, :item)
write     rank_item(:owner, :plain, :middle)
write     rank_item(:owner, :plain, NULL)
write     reorder_child(:owner, :item, :sibling)
write*3   set_parent(:owner, :middle, :epic)
write*3   set_parent(:owner, :item, NULL)
write     unlink_items(:owner, :item, :sibling)

write     add_test_report(:owner, :requirement, 'failed')
write     add_todo(:owner, :middle)
write     cache_description_html(-1, :item, 'Some text', '<p>Some text</p>', 1)
write     complete_todos(:owner, :item)
write     create_note(:owner, :item, 'Reply', '{"reply_to_id": :note}')
write*100 create_notes(:owner, :notes)
write     delete_note(:owner, :note)
write     delete_time_log(:owner, :log)
read      list_notes(:owner, :item)
read      list_reactions(:owner, :item)
read      list_subscribers(-1, :item)
read      list_test_reports(:owner, :requirement)
read      list_time_logs(:owner, :item)
page      list_todos(:user)
write     log_time(:owner, :item, 60)
write     set_reaction(:owner, :item, 'eyes')
write     set_subscription(:owner, :middle, true)
write     update_note(:owner, :note, 'Edited')

write     create_iteration(:owner, :root, 'New')
write     create_label(:owner, :root, 'new')
write     create_milestone(:owner, :root, 'New')
write*2   delete_iteration(:owner, :iteration)
write*2   delete_label(:owner, :label)
write*2   delete_milestone(:owner, :milestone)
page      list_iterations(:owner, :project)
page      list_labels(:owner, :project)
page      list_milestones(:owner, :project)
write*2   update_iteration(:owner, :iteration, '{"title": "Renamed"}')
write     update_label(:owner, :label, '{"color": "#ff0000"}')
write*2   update_label(:owner, :label, '{"title": "renamed"}')
write*2   update_milestone(:owner, :milestone, '{"title": "Renamed"}')
write*4   update_milestone(:owner, :milestone, '{"due_date": "2060-01-01"}')

write     apply_scheme(:owner, :root, :scheme)
write     apply_scheme(:owner, :root, '{"types": [{"name": "new"}]}', false, true)
write     create_custom_field(:owner, :root, 'New', 'text')
write     create_status(:owner, :root, 'New', 'to_do')
write     create_type(:owner, :root, 'new')
write*2   delete_custom_field(:owner, :root, 'Size', true)
write     delete_hierarchy_restriction(:owner, :root, 'incident', 'task')
write     delete_link_restriction(:owner, :root, 'issue', 'incident', 'blocks')
write     delete_status(:owner, :root, 'Unused')
write     delete_type(:owner, :root, 'unused')
read      export_scheme(:owner, :root)
read      list_custom_fields(:owner, :project)
read      list_hierarchy_restrictions(:owner, :project)
page      list_link_restrictions(:owner, :project)
read      list_statuses(:owner, :project)
page      list_types(:owner, :project)
write     set_hierarchy_restriction(:owner, :root, 'epic', 'risk')
write     set_hierarchy_restriction(:owner, :root, 'epic', 'epic', '{"maximum_depth": 5}')
write     set_link_restriction(:owner, :root, 'risk', 'issue')
write*2   update_custom_field(:owner, :root, 'Size', '{"rename_options": {"S": "Small"}}')
write     update_custom_field(:owner, :root, 'Cost', '{"description": "New"}')
write*2   update_status(:owner, :root, 'Review', '{"name": "Renamed"}')
write     update_status(:owner, :root, 'Done', '{"position": 1}')
write*2   update_type(:owner, :root, 'risk', '{"name": "renamed"}')
write     update_type(:owner, :root, 'risk', '{"remove_widgets": ["weight"]}')
write     update_type(:owner, :root, 'issue', '{"description": "New"}')

page      changes(:owner, :root)
page      changes(:outsider, :root)
page      changes(:owner, :spare)
read      changes(:owner, :root, :cursor)
read      feed_cursor(:owner, :root)
read      feed_holders()
page      list_activity(:owner, :root)
page      list_activity(:outsider, :root)
page      list_activity(:owner, :spare)
read*10   item_history(:owner, :item)
write     set_history_retention(-1, '1 year')

write     define_usage_aggregate(-1, 'new', '["visit", "users_creating_work_items"]')
write     define_usage_event(-1, 'new')
write     delete_usage_definition(-1, 'visit')
page      export_usage(-1, 'users_creating_work_items', current_date - 27, current_date)
write     import_usage(-1, 'visit', current_date, :sketch)
page      merge_sketches(jsonb_build_array(:sketch::jsonb, :sketch::jsonb))
write     set_usage_retention(-1, 400)
page      sketch_users(:sketch)
write     track('visit', :owner, now(), :project)
page      unique_users('users_creating_work_items', current_date - 27, current_date, :root)
page      usage_definitions()
page*12   usage_trend(-1, 'users_creating_work_items')
page*2    users_in_both('users_creating_work_items', 'visit', current_date - 27, current_date)

write     start_import(-1, 'acme/new', 'old')
write*20  add_import_records(-1, $1, :records) <- :import
write*20  advance_import(-1, $1) <- :import, wi.add_import_records(-1, it, :records)
write*100 finish_import(-1, $1) <- :import, wi.add_import_records(-1, it, :records)
page      export_records(-1, :spare)
read      adopted_item_id(:owner, 'epics', 1)

read      backlog()
read      backlog() <- move_namespace(-1, :project, :team) it
read      maintain()
write*500 maintain() <- move_namespace(-1, :project, :team) it
write*500 maintain() <- set_history_retention(-1, '1 year') it
scan*10   repair(-1)
scan*10   verify()
""".replace(":import", "start_import(-1, :path, 'old') it")


@dataclass(frozen=True)
class Case:
    floor: str
    times: int
    call: str
    before: str | None

    @property
    def function(self) -> str:
        return self.call.partition("(")[0]

    def __str__(self) -> str:
        return self.call + (f" after {self.before.partition('(')[0]}" if self.before else "")


CASES = [
    Case(floor, int(times or 1), call, before or None)
    for floor, times, call, before in re.findall(
        r"^(\w+)\*?(\d*) +(.+?)(?: <- (.+))?$", _TABLE, re.MULTILINE
    )
]
