"""Five published architectures, each a module, and the extractor that serves them in PyTorch."""
