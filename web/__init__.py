"""The site: server-rendered pages, and a JSON twin of each."""
