class KgError(Exception):
    """A request cannot be carried out. The message is one line that names the cause."""


class UnreadableError(KgError):
    """One document cannot be read. The message gives the cause and the way out, not the name."""


class UsageError(KgError):
    """The arguments make no sense, whatever the graph holds."""
