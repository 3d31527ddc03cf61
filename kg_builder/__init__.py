"""Chinese medical documents in, a knowledge graph with evidence out."""
