"""The errors that Xunpu raises. Each message is one line that names the cause."""


class XunpuError(Exception):
    """Base of every error that is the input's or the environment's fault, not a bug."""


class InputError(XunpuError):
    """A file is missing, damaged, or holds nothing to work on."""


class OutputError(XunpuError):
    """An output cannot be written."""


class OptionError(XunpuError):
    """A setting makes no sense, alone or for this score."""
