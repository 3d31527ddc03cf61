"""The CPU runtime: onnxruntime, int8."""

from pathlib import Path

import onnxruntime

from extractors.candidates import PairInput
from extractors.errors import ExtractorError
from extractors.folder import ENCODER_GRAPH, PAIR_GRAPH
from extractors.tokens import Flags, Floats, Integers


class OnnxRuntime:
    """A text's result does not depend on its batch: scales are static, and nothing is padded.

    Each core runs batches of its own, small enough to stay in its cache.
    """

    name = "onnxruntime-int8"
    step = 1
    batch_tokens = 384

    def __init__(self, folder: Path, threads: int) -> None:
        self.threads = threads
        self._encoder = _session(folder / ENCODER_GRAPH)
        self._pairs = _session(folder / PAIR_GRAPH)

    def encode(self, ids: Integers, mask: Flags) -> tuple[Floats, Floats]:
        hidden, spans = self._encoder.run(None, {"ids": ids})
        return hidden, spans

    def relate(self, hidden: Floats, mask: Flags, names: PairInput) -> tuple[Floats, Floats]:
        types, pairs = self._pairs.run(None, {"hidden": hidden, "mask": mask, **names._asdict()})
        return types, pairs


def _session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for each of the many shapes
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # several times slower than its parts
        )
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise ExtractorError(f"{graph} or its weights are damaged: {error}") from error
