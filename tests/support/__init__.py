from tests.support.races import ISOLATION_LEVELS, blocked, in_thread, together
from tests.support.session import Session

__all__ = ["ISOLATION_LEVELS", "Session", "blocked", "in_thread", "together"]
