"""The root of the errors that a user can put right."""


class LurewatchError(Exception):
    """Its message names the cause and the way out, and is shown without a traceback."""
