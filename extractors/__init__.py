"""Text in, triples out: the joint model, its data readers, training, scoring and inference."""
