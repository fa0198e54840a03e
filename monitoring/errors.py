"""The root of this package's errors."""


class MonitoringError(Exception):
    """Something that the operator can put right. The message says what."""
