"""A module for each part of the site: what it is asked, what it answers, and its routes."""
