"""What is refused as too large. docs/documents.md states the same figures."""

MEGABYTE = 1 << 20
FILE_BYTES = 256 * MEGABYTE
TOO_LARGE = f"it is larger than {FILE_BYTES // MEGABYTE} MB; split it"
EXPANDED_BYTES = 2048 * MEGABYTE
ARCHIVE_MEMBERS = 200_000
ARCHIVE_DEPTH = 3
DOCUMENT_CHARACTERS = 20_000_000
PAGES = 5000
# Counted anew after each page or sheet, so that a long scan is not mistaken for a hang.
PARSER_SECONDS = 120
