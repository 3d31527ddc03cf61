"""Makes confidence mean what it says, from sentences that training never saw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from extractors.decoding import evidence
from extractors.examples import Example
from extractors.extractor import Extractor
from extractors.folder import ModelConfig
from extractors.scoring import compare, score
from extractors.tokens import windows

_PRIOR = 1.0  # pulls towards the uncalibrated weights, which matters where sentences are few


def calibrate(
    extractor: Extractor, examples: Sequence[Example], keep_threshold: bool = False
) -> ModelConfig:
    """Logistic regression on the decoder's features, by Newton's method.

    With calibrated confidence, F1 is highest at a threshold of half that F1 (Lipton et al., 2014).
    This is steadier than trying thresholds on a few hundred sentences.
    """
    config, rows, right = extractor.config, [], []
    for example in examples:
        labels = {(label.subject, label.predicates[0], label.object) for label in example.labels}
        for logits in extractor.logits(windows(extractor.tokenizer, example.text)):
            if names := logits.names:
                cells, features, _ = evidence(logits, config.schema)
                rows += list(features)
                predicates = config.schema.predicates
                right += [
                    (names[s].text, predicates[p], names[o].text) in labels for s, o, p in cells
                ]
    if not any(right):
        return config
    x, y = np.array(rows), np.array(right)
    start = weights = np.array(config.calibration)
    for _ in range(100):
        p = 1 / (1 + np.exp(-x @ weights))
        hessian = (x.T * p * (1 - p)) @ x + _PRIOR * np.eye(len(weights))
        weights = weights - np.linalg.solve(hessian, x.T @ (p - y) + _PRIOR * (weights - start)) / 2
    config = replace(config, calibration=tuple(weights.round(4).tolist()))
    if keep_threshold:
        return config
    extractions = replace(extractor, config=config).extract([example.text for example in examples])
    return replace(
        config, threshold=max(0.1, round(score(compare(examples, extractions)).f1 / 2, 2))
    )
