"""A work-item engine that lives inside PostgreSQL."""

DEFAULT_SCHEMA = "wi"


class PywiError(Exception):
    """A failure of pywi's tools, with a message that is fit to show as it is."""


class NotInstalled(PywiError):
    def __init__(self, schema: str) -> None:
        super().__init__(f'schema "{schema}" holds no pywi; run `pywi install`')
