"""Users' own queries: what they return, what runs them, and the examples that they start from."""
