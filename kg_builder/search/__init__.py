"""Search and browsing: from what a user types to facts, with their counts."""
