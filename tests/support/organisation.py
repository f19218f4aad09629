"""A small organisation with one user in each role, for tests that need no more."""

from types import SimpleNamespace

SYSTEM = -1
ROLES = ["guest", "reporter", "developer", "maintainer", "owner"]


def organisation(wi):
    """The private group acme, holding acme/platform with the projects api and web.

    Each role's user is a member of acme; `stranger` is a member of nothing.
    """
    org = SimpleNamespace(system=SYSTEM, stranger=wi.create_user(SYSTEM, "stranger"))
    org.acme = wi.create_namespace(SYSTEM, "acme")
    org.platform = wi.create_namespace(SYSTEM, "acme/platform")
    org.api = wi.create_namespace(SYSTEM, "acme/platform/api", "project")
    org.web = wi.create_namespace(SYSTEM, "acme/platform/web", "project")
    for role in ROLES:
        setattr(org, role, wi.create_user(SYSTEM, role))
        wi.set_member(SYSTEM, org.acme, getattr(org, role), role)
    return org
