"""Files in, documents out. A format's parser is imported when that format is first met."""

from kg_builder.reading.files import find_files, read_file
from kg_builder.reading.formats import read_bytes
from kg_builder.reading.language import require_language

__all__ = ["find_files", "read_bytes", "read_file", "require_language"]
