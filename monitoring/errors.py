"""The root of this package's errors."""


class MonitoringError(Exception):
    """Something that the operator can put right. The message says what."""


class NotFoundError(MonitoringError):
    """There is no such account, case, campaign or verdict."""


class ConflictError(MonitoringError):
    """Someone else got there first. The message says who, and what they did."""


class RefusedError(MonitoringError):
    """The request cannot be carried out as it stands."""
