"""The one exception that blames the input rather than the program."""


class InputError(ValueError):
    """Says, in one line, what is wrong, where, and what to do next.

    The commands print it without a traceback.
    """
