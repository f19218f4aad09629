"""Background work, for tests that need all of it done."""

MOST_SLICES = 10_000


def catch_up(wi):
    """Calls `wi.maintain()` until nothing is left. Work that never ends fails the test."""
    for _ in range(MOST_SLICES):
        if not wi.maintain():
            return
    raise AssertionError(f"maintenance never ends: {wi.backlog()}")
