"""The one error that is meant for users."""


class AissrError(ValueError):
    """Something a user can put right. The message names the cause and needs no traceback."""
