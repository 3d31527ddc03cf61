"""One embedded store, several terminals: other processes go through the server that holds it."""
