"""The one error that users are meant to see."""


class RioError(Exception):
    """A refusal. Its message names the cause and the remedy."""
