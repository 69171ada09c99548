"""The errors that genlace raises on purpose."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the fix."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its optimality conditions, so its answer is not shown."""
