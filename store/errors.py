"""Defines the errors that reach a user as one line, with no traceback."""


class OnefoldError(Exception):
    """Something failed. The message says what, and what to do about it."""


class UsageError(OnefoldError):
    """An argument, a setting or an input file is wrong."""
