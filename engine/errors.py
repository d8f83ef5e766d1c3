"""The errors that a user can mend. Their text is printed as it is, with no traceback."""


class EngineError(Exception):
    """The engine could not decide. The message names the place and says what to do next."""


class DataError(EngineError):
    """The results cannot be read, or do not fit the policy."""
