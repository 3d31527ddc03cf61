class GraphError(Exception):
    """The store cannot do what was asked. The message is one line that names the cause."""


class UnavailableError(GraphError):
    """The server cannot be reached now; the same request may succeed later."""


class InUseError(GraphError):
    """Another process holds the embedded store's file."""


class MissingDocumentError(GraphError):
    """A source names a document that is neither stored nor supplied."""
