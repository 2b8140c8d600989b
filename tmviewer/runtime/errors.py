"""Exceptions for invalid input and environment failures, as opposed to bugs."""


class UserError(Exception):
    """An error that the user can fix. The message is one line that names the cause."""


class UnreadableImageError(UserError):
    """An image contains no decodable mark. The message is the cause, without the path."""


class BlankImageError(UnreadableImageError):
    """The image or page holds no mark."""
