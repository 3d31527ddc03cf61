"""The bundled model, as an ingest runs it."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors import BUNDLED_MODEL
from extractors.errors import ExtractorError
from extractors.extractor import Extractor
from extractors.folder import CARD, WEIGHTS
from extractors.runtime import resolve_device
from extractors.triples import Extraction

TEXTS = [
    "痛风@可以用秋水仙碱或布洛芬治疗。",
    "哮喘@长期控制可以用布地奈德或福莫特罗。",
    "肺炎@常见的症状有发热、咳嗽和胸痛。",
    "贫血@常见的症状有乏力、头晕和心悸。",
    "慢性阻塞性肺疾病（COPD）可并发肺源性心脏病，诊断要靠肺功能检查。",
    "今天天气很好。",
]


@pytest.fixture(scope="module")
def extractor():
    return Extractor.load(device="cpu")


def triples(text, extraction):
    return {
        (text[t.subject.start : t.subject.end], t.predicate, text[t.object.start : t.object.end])
        for t in extraction.triples
    }


def test_one_pass_gives_triples_that_share_a_subject(extractor):
    drugs, signs = extractor.extract([TEXTS[0], TEXTS[2]])
    assert triples(TEXTS[0], drugs) == {
        ("痛风", "药物治疗", "秋水仙碱"),
        ("痛风", "药物治疗", "布洛芬"),
    }
    assert {(t.subject.type, t.object.type) for t in signs.triples} == {("疾病", "症状")}


def test_mentions_come_out_without_a_triple(extractor):
    (extraction,) = extractor.extract([TEXTS[0]], min_confidence=1.01)
    assert extraction.triples == ()
    assert ("秋水仙碱", "药物") in {
        (TEXTS[0][m.start : m.end], m.type) for m in extraction.mentions
    }


def test_a_result_does_not_depend_on_its_batch(extractor):
    texts = [a[:cut] + b for a in TEXTS for b in TEXTS for cut in (0, 12)]
    assert extractor.extract(texts, 0.01) == [extractor.extract([text], 0.01)[0] for text in texts]


def test_a_text_longer_than_the_encoder_is_read_to_its_end(extractor):
    text = "今天天气很好。" * 150 + "痛风可以用秋水仙碱治疗。"
    assert ("痛风", "药物治疗", "秋水仙碱") in triples(text, extractor.extract([text])[0])


def test_nothing_gives_nothing(extractor):
    assert extractor.extract(["", " \n"]) == [Extraction(), Extraction()]
    assert extractor.extract([]) == []


NOISE = st.lists(
    st.sampled_from(
        ["😀", "👨‍⚕️", "𬌗", "İ", "ß", " ", "\u200b", "ＣＴ", "β2", "10.5mg", "HbA1c", "\0"]
    ),
    max_size=4,
).map("".join)


@settings(max_examples=60)
@given(NOISE, NOISE)
def test_odd_characters_neither_shift_nor_cut_a_span(extractor, before, between):
    text = f"痛风@{before}。检查{between}。可以用秋水仙碱治疗。"
    (extraction,) = extractor.extract([text])
    assert "秋水仙碱" in {text[m.start : m.end] for m in extraction.mentions}
    for mention in extraction.mentions:
        assert text[mention.start : mention.end] == text[mention.start : mention.end].strip()
        for edge in (mention.start, mention.end):
            around = text[max(edge - 1, 0) : edge + 1]
            assert not (len(around) == 2 and around.isascii() and around.isalnum())


def test_the_gpu_runtime_agrees_on_the_same_weights(extractor):
    from extractors.torch_runtime import TorchRuntime

    half = replace(extractor, runtime=TorchRuntime(BUNDLED_MODEL, extractor.config, "cpu"))
    for sure, other in [(extractor, half), (half, extractor)]:
        confident, all_found = sure.extract(TEXTS, 0.6), other.extract(TEXTS, 0.45)
        assert any(extraction.triples for extraction in confident)
        for text, few, many in zip(TEXTS, confident, all_found, strict=True):
            assert triples(text, few) <= triples(text, many)


def test_a_batch_too_large_for_the_gpu_is_read_in_parts(extractor):
    import torch

    from extractors.torch_runtime import TorchRuntime

    runtime = TorchRuntime(BUNDLED_MODEL, extractor.config, "cpu")
    half, most = replace(extractor, runtime=runtime), 1
    texts = [f"痛风可以用{drug}治疗。" for drug in ("秋水仙碱", "布洛芬", "别嘌醇")]
    singly = [half.extract([text])[0] for text in texts]

    def small_card(_, inputs):
        if len(inputs[0]) > most:
            raise torch.OutOfMemoryError

    runtime._network.register_forward_pre_hook(small_card)
    assert half.extract(texts) == singly
    most = 0
    with pytest.raises(ExtractorError, match="too little memory"):
        half.extract(texts)


def test_the_cpu_path_does_not_import_pytorch():
    script = """import sys; from extractors.extractor import Extractor
Extractor.load(device="cpu").extract(["痛风"]); assert "torch" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_gpu_that_is_not_there_is_named():
    with pytest.raises(ExtractorError, match="cuda:99 needs such a GPU"):
        resolve_device("cuda:99")


def test_the_bundle_is_small_and_states_its_terms(extractor):
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.iterdir()) <= 40_000_000
    assert len(extractor.config.schema.predicates) == 44
    card = " ".join((BUNDLED_MODEL / CARD).read_text("utf-8").split())
    assert all(words in card for words in ("CMeIE", "non-commercial", "no medical advice"))


def test_a_damaged_or_newer_folder_is_named(tmp_path):
    with pytest.raises(ExtractorError, match="is no model folder"):
        Extractor.load(tmp_path)
    folder = shutil.copytree(BUNDLED_MODEL, tmp_path / "model")
    os.truncate(folder / "tokenizer.json", 1000)
    with pytest.raises(ExtractorError, match=r"tokenizer\.json is damaged"):
        Extractor.load(folder, "cpu")
    os.truncate(folder / WEIGHTS, 1000)
    with pytest.raises(ExtractorError, match="weights are damaged"):
        Extractor.load(folder, "cpu")
    (folder / "config.json").write_text('{"format": 99}')
    with pytest.raises(ExtractorError, match="format 99; upgrade"):
        Extractor.load(folder)
