class ExtractorError(Exception):
    """A model, recipe or data set cannot be used. The message says why."""
