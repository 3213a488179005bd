"""The errors that reach a user as one line."""


class OnefoldError(Exception):
    """Something failed. The message says what, and what to do about it."""


class UsageError(OnefoldError):
    """An argument, a setting or an input file is wrong."""
