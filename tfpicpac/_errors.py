"""The package's own exception."""


class DataError(ValueError):
    """A file, record or image is damaged, unsupported or past a limit."""
