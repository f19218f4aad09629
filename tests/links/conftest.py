from tests.support.items import new, new_issues, race

__all__ = ["new", "new_issues", "race"]
