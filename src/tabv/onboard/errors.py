"""The one exception that means "fix your input"."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the cause; the CLI exits with 2."""
