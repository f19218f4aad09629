from tests.support.items import new, new_issues

__all__ = ["new", "new_issues"]
