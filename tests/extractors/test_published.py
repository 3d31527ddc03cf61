"""The five published architectures, on tiny real encoders and the example data."""

import json
import math
import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizer,
    XLNetConfig,
    XLNetModel,
    XLNetTokenizer,
)

from extractors.datasets import read_dataset
from extractors.errors import ExtractorError
from extractors.examples import Example
from extractors.loading import load_extractor
from extractors.published.architectures import ARCHITECTURES
from extractors.published.items import REACH, Item, Labels, Pair, labelled
from extractors.published.layers import Bioes
from extractors.published.stored import Trained
from extractors.published.table_filling import TalkingHeads
from extractors.published.tables import LABELS, Cell, cells_of, pairs_of
from extractors.training import loop
from extractors.training.build import build
from extractors.training.recipe import Basis, PublishedRecipe, read_recipe
from extractors.training.start import new_encoder, new_tokenizer
from extractors.triples import Mention, Triple
from kg_builder.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "recipes"
DISEASES = (EXAMPLES / "data/diseases.jsonl").read_text("utf-8").splitlines()[:8]
SMALL = {
    "table-filling": {"width": 32, "heads": 2, "filled_weight": 4},
    "focused-attention": {"k": 1, "drop_negatives": 0},
    "bigru-textcnn": {"units": 8, "filters": 8},
    "multi-head-attention": {"width": 8, "heads": 2, "min_count": 1, "skip_gram_epochs": 2},
    "bilstm-mha-crf": {"units": 16, "heads": 2},
}
LABELLED = Labels(["疾病", "症状"], [("疾病", "临床表现", "症状")])
WORDS = Mention(0, 2, "疾病"), Mention(4, 6, "症状"), Mention(7, 9, "症状")
SHORT = Example.of("肺炎可见发热和咳嗽。", WORDS, [Triple(WORDS[0], "临床表现", WORDS[1], 1)])
LONGER = replace(SHORT, text=SHORT.text + "患者应当定期复诊，保持规律的作息很重要。")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("published")
    (home / "few.jsonl").write_text("\n".join(DISEASES), encoding="utf-8")
    shutil.copytree(EXAMPLES / "data", home, dirs_exist_ok=True)
    texts = [
        e.text for name in ("diseases.jsonl", "angiography") for e in read_dataset(home / name)
    ]
    characters = sorted(set("".join(texts)) - set(" \n"))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, "##0", "##5", "##9"]
    BertTokenizer(vocab={t: n for n, t in enumerate(tokens)}).save_pretrained(home / "bert")
    torch.manual_seed(0)
    shape = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(tokens), intermediate_size=64, initializer_range=0.1, **shape
    )
    BertModel(config).save_pretrained(home / "bert")
    special = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    pieces = [(piece, -1.0) for piece in [*special, "▁", ",", "治疗", "可用", *characters]]
    XLNetTokenizer(vocab=pieces).save_pretrained(home / "xlnet")
    shape = {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 32, "initializer_range": 0.5}
    XLNetModel(XLNetConfig(vocab_size=len(pieces), **shape)).save_pretrained(home / "xlnet")
    return home


def inline(options):
    return "{" + ", ".join(f"{key} = {json.dumps(value)}" for key, value in options.items()) + "}"


def recipe(home, name, more="", encoder="bert", data="few.jsonl", epochs=40, **options):
    return f"""
architecture = "{name}"
encoder = "{(home / encoder).as_posix()}"
data = [{{path = "{(home / data).as_posix()}"}}]
options = {inline(SMALL[name] | {"dropout": 0} | options)}
training = {{epochs = {epochs}, learning_rate = 2e-3, head_learning_rate = 1e-2, dropout = 0}}
{more}
"""


def partner(name, **options):
    return f'partner = {{architecture = "{name}", options = {inline(SMALL[name] | options)}}}'


def kg(*arguments, model=None, code=0):
    runner = CliRunner(env={"KG_MODEL": model and str(model)})
    result = runner.invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def rows(*arguments, model):
    return [json.loads(row) for row in kg(*arguments, "--json", model=model).stdout.splitlines()]


def train(source, folder, code=0):
    path = folder.with_suffix(".toml")
    path.write_text(source, encoding="utf-8")
    return kg("train", path, "-o", folder, code=code).stderr


@pytest.fixture(scope="module")
def models(home):
    sources = {
        "table-filling": recipe(home, "table-filling", epochs=80),
        "focused-attention": recipe(home, "focused-attention"),
        "bigru-textcnn": recipe(home, "bigru-textcnn", "alone = true", "xlnet"),
        "multi-head-attention": recipe(home, "multi-head-attention").replace("1e-2", "3e-3"),
        "bilstm-mha-crf": recipe(home, "bilstm-mha-crf", partner("bigru-textcnn"), "xlnet"),
    }

    @cache
    def trained(name):
        train(sources[name], home / name)
        return home / name

    return trained


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_it_fits_a_tiny_set_and_is_served_from_its_folder(home, models, name):
    (scores,) = rows("evaluate", home / "few.jsonl", model=models(name))
    assert scores["labelled"] == 16
    assert scores["f1"] > 0.9


def untrained(home, name, encoder="bert", **options):
    torch.manual_seed(0)
    kind, basis = ARCHITECTURES[name], Basis(encoder=str(home / encoder), data=[{"path": "-"}])
    network = kind(new_encoder(basis, "cpu"), LABELLED, kind.Options(**SMALL[name] | options))
    words = name == "multi-head-attention"
    tokenizer = network.learn_words([LONGER.text], 0) if words else new_tokenizer(basis)
    return Trained(name, network.eval(), tokenizer)


def items(part, example):
    (window,) = part.windows(example.text)
    return part.network.items(labelled(example, window.tokens, LABELLED))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ARCHITECTURES),
        ("table-filling", {"bigru": False, "talking_heads": False, "rounds": 3}),
        ("focused-attention", {"mask": 13}),
        ("bigru-textcnn", {"encoder": "xlnet"}),
        ("bigru-textcnn", {"bigru": False, "attention": False, "loss": "focal"}),
        ("multi-head-attention", {"layer": "gru"}),
        ("multi-head-attention", {"layer": "lstm"}),
        ("bilstm-mha-crf", {"encoder": "xlnet"}),
    ],
)
@torch.no_grad()
def test_neither_padding_nor_reloading_changes_anything(home, name, options):
    part = untrained(home, name, **options)
    short, longer, loss = items(part, SHORT), items(part, LONGER), part.network.loss
    assert len(longer[0].tokens) > len(short[0].tokens) + 4
    torch.testing.assert_close(loss(short + longer), loss(short) + loss(longer), rtol=1e-5, atol=0)
    part.save(Path("saved"))
    again = Trained.load(Path("saved"), "cpu")
    torch.testing.assert_close(again.network.loss(items(again, SHORT)), loss(short))


def test_xlnet_keeps_its_special_tokens_at_the_end_of_a_cropped_pair(home):
    part = untrained(home, "bigru-textcnn", "xlnet", context=0)
    tokens = [part.tokenizer.id_to_token(n) for n in items(part, LONGER)[0].tokens.ids]
    assert tokens == ["▁", *"肺炎可见发热", "<sep>", "<cls>"]


@pytest.mark.parametrize(("mask", "k", "heard"), [(14, 2, False), (13, 1, False), (13, 2, True)])
@torch.no_grad()
def test_what_a_relation_mask_hides_cannot_change_the_output(home, mask, k, heard):
    """Under equation 13 the other tokens reach [CLS] through the entities, a layer later."""
    part = untrained(home, "focused-attention", mask=mask, k=k)
    batch = [replace(items(part, SHORT)[0], pairs=[Pair((1, 2), (5, 6)), Pair((5, 6), (1, 2))])]
    hidden, padding = part.network.shared(batch)
    forth, back = logits = part.network.relate(hidden, padding, batch)

    def changes(tokens):
        other = hidden.clone()
        other[:, tokens] = torch.randn_like(other[:, tokens])
        return not part.network.relate(other, padding, batch).equal(logits)

    assert (changes([3, 4, 7, 8, 9, 10, 11]), changes([6])) == (heard, True)
    assert not forth.equal(back)


@torch.no_grad()
def test_the_masks_are_those_of_the_paper_over_the_whole_sentence(home):
    for mask in (13, 14):
        part = untrained(home, "focused-attention", mask=mask, k=2)
        network, (item,) = part.network, items(part, SHORT)
        network.roles.zero_()
        hidden, padding = network.shared([item])
        focus = torch.isin(torch.arange(padding.shape[1]), torch.tensor([0, 1, 2, 5, 6]))
        sees = padding.repeat(len(focus), 1)
        sees[focus if mask == 14 else 0] = focus
        expected = network.relations(network.focused(hidden, sees[None])[0, 0])
        torch.testing.assert_close(network.classify([item])[0], expected)
    whole = network.encode(padding, input_ids=network.padded([item])[0])
    torch.testing.assert_close(network.focused(hidden, padding[:, None]), whole)


def test_the_shared_layers_run_once_a_sentence(models):
    extractor, calls = load_extractor(models("focused-attention"), "cpu"), []
    first = extractor.parts["joint"].network.encoder.encoder.layer[0]
    first.register_forward_hook(lambda _, inputs, __: calls.append(len(inputs[0])))
    assert len(extractor.extract([json.loads(DISEASES[2])["text"]])[0].triples) == 3
    assert calls == [1]


def test_most_unrelated_pairs_are_dropped_and_no_related_one(home):
    part = untrained(home, "focused-attention", drop_negatives=0.85)
    item = replace(items(part, SHORT)[0], pairs=[Pair((1, 2), (5, 6), n % 2) for n in range(4000)])
    labels = [pair.label for pair in part.network._thinned(item).pairs]
    assert (labels.count(1), labels.count(0)) == (2000, pytest.approx(300, abs=50))
    part = untrained(home, "bigru-textcnn", drop_negatives=0.75)
    assert [part.network.chance(item) for item in items(part, SHORT)] == [1, 0.25]


@torch.no_grad()
def test_the_three_losses(home):
    for loss, formula in [
        ("cross-entropy", lambda p: -math.log(p)),
        ("focal", lambda p: -((1 - p) ** 2) * math.log(p)),
        ("label-smoothing", lambda p: -0.95 * math.log(p) - 0.05 * math.log(1 - p)),
    ]:
        part = untrained(home, "bigru-textcnn", loss=loss)
        batch = items(part, SHORT)[:1]
        right = float(part.network.classify(batch).softmax(-1)[0, 1])
        assert float(part.network.loss(batch)) == pytest.approx(formula(right), rel=1e-4)


@given(st.lists(st.integers(1, 3), min_size=2, max_size=6), st.data())
def test_gold_tables_decode_to_gold_triples(lengths, data):
    """Triples may share a subject, an object, or both."""
    spans = [(sum(lengths[:n]), sum(lengths[: n + 1]) - 1) for n in range(len(lengths))]
    span = st.sampled_from(spans)
    pairs = data.draw(st.sets(st.builds(Pair, span, span, st.integers(1, 2))))
    assert set(pairs_of(cells_of(pairs))) == pairs


def test_nested_names_need_the_reverse_search_and_a_weak_cell_takes_nothing_away():
    pairs = {Pair((0, 2), (5, 6), 1), Pair((0, 3), (5, 6), 1), Pair((1, 2), (8, 8), 1)}
    weak = Cell(1, 6, 0, LABELS.index("MMT"), 0.1)
    found = pairs_of([*cells_of(pairs), weak])
    assert found == dict.fromkeys(pairs, 1) | {Pair((0, 1), (5, 6), 1): 0.1}


@torch.no_grad()
def test_talking_heads_mix_before_and_after_the_softmax():
    talking, plain = TalkingHeads(8, 8, 2, True), TalkingHeads(8, 8, 2, False)
    plain.load_state_dict(talking.state_dict(), strict=False)
    x, mask = torch.randn(1, 5, 8), torch.ones(1, 5, dtype=torch.bool)
    torch.testing.assert_close(talking(x, x, mask), plain(x, x, mask))
    talking.mixing[0] = 0  # every token gets the mean
    torch.testing.assert_close(
        talking(x, x, mask), talking.output(talking.value(x.mean(1))).expand(1, 5, 8)
    )
    talking.mixing[1] = 0
    torch.testing.assert_close(talking(x, x, mask), talking.output.bias.expand(1, 5, 8))


@torch.no_grad()
def test_any_scores_decode_to_whole_entities_of_real_tokens(home):
    (item,) = untrained(home, "bilstm-mha-crf").windows(LONGER.text)
    hidden, batch = 20 * torch.randn(30, len(item.tokens), 8), [Item(item.tokens)] * 30
    for found in Bioes(8, 3).decode(hidden, torch.ones(hidden.shape[:2], dtype=torch.bool), batch):
        ends = [end for entity in found for end in entity.span]
        assert ends == sorted(ends)
        assert 0 < ends[0] <= ends[-1] < len(item.tokens) - 1


def test_pairs_beyond_reach_or_in_two_sentences_are_no_candidates(home):
    far = Mention(REACH + 2, REACH + 4, "症状")
    example = Example.of("肺炎可见发热" + "和" * (REACH - 4) + "咳嗽", [*WORDS[:2], far])
    part, stopped = untrained(home, "bigru-textcnn"), replace(SHORT, text="肺炎可见发热。咳嗽。")
    assert [len(items(part, e)) for e in (SHORT, example, stopped)] == [2, 1, 1]


@pytest.mark.parametrize("name", ["table-filling", "focused-attention", "multi-head-attention"])
def test_empty_odd_and_long_texts_are_read(models, name):
    extractor = load_extractor(models(name), "cpu")
    texts = ["", " \u200b", "😀\0", "可用布洛芬，" * 100, json.loads(DISEASES[0])["text"]]
    *_, long, plain = found = extractor.extract(texts, 0.5)
    assert not any(extraction.mentions for extraction in found[:2])
    assert all(0 <= m.start < m.end <= len(texts[3]) for m in long.mentions)
    assert [plain] == extractor.extract(texts[-1:], 0.5)
    assert [triple.object.name(texts[-1]) for triple in plain.triples] == ["秋水仙碱"]


def test_any_tagger_and_any_classifier_fill_a_graph(home, models):
    alone = models("bigru-textcnn")
    Path("a.txt").write_text(json.loads(DISEASES[0])["text"], encoding="utf-8")
    assert "only a classifier" in kg("ingest", "a.txt", model=alone, code=1).stderr
    source = 'tagger = "{}"\nclassifier = "{}"\n'.format
    assert "has no tagger" in train(source(alone.as_posix(), alone.as_posix()), Path("both"), 1)
    source = source(models("focused-attention").as_posix(), alone.as_posix())
    assert "`types` matches" in train(source + 'types = {"疾病" = "人"}', Path("both"), 1)
    train(source, Path("both"))
    assert rows("ingest", "a.txt", model="both")[-1]["statements"] == 1
    assert [row["object"] for row in rows("search", "痛风", model="both")] == ["秋水仙碱"]
    for task in ("entities", "relations"):
        assert rows("evaluate", home / "few.jsonl", "--task", task, model="both")[0]["f1"] == 1
    os.truncate("both/tagger/weights.safetensors", 100)
    with pytest.raises(ExtractorError, match="tagger is damaged"):
        load_extractor(Path("both"))


def test_an_angiography_report_gives_keys_and_values(home):
    lines = (home / "angiography/reports.txt").read_text("utf-8").splitlines()
    Path("few").mkdir()
    end = len("\n".join(lines[:2]))
    labels = (home / "angiography/reports.ann").read_text("utf-8").splitlines()
    labels = [x for x in labels if x[0] == "T" and int(x.split()[3]) <= end] + [
        x for x in labels if x[0] == "R" and int(x.split()[0][1:]) <= 8
    ]
    Path("few/a.txt").write_text("\n".join(lines[:2]), encoding="utf-8", newline="")
    Path("few/a.ann").write_text("\n".join(labels), encoding="utf-8")
    source = recipe(home, "focused-attention", data=Path("few").absolute(), epochs=80)
    train(source, Path("model"))
    Path("report.txt").write_text("".join(lines[:2]), encoding="utf-8")
    found = rows("extract", "report.txt", "--by-subject", model="model")
    assert [(row["subject"], row["affirmed"]) for row in found] == [
        ("左主干", {"否定": ["未见"]}),
        ("前降支", {"位置": ["近段"], "程度": ["重度"], "百分比": ["85%"]}),
        ("左主干", {"否定": ["无"]}),
        ("回旋支", {"位置": ["远段"], "程度": ["轻度"], "百分比": ["30%"]}),
    ]


def test_a_resumed_run_gives_the_same_model(home, monkeypatch):
    more = "held_out = 2\n" + partner("focused-attention", task="entities")
    source = recipe(
        home, "multi-head-attention", more, data="diseases.jsonl", epochs=1, drop_negatives=0.5
    )
    Path("r.toml").write_text(source, encoding="utf-8")

    def run(name, stop_at=None):
        def report(_stage, done, _total, _loss):
            if done == stop_at:
                raise KeyboardInterrupt

        build(Path("r.toml"), home, Path(name), Path(f"{name}.c"), "cpu", None, report)
        return Path(name, "README.md").read_text("utf-8")

    whole = run("whole")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run("stopped", 2)
    assert run("stopped") == whole  # the card has the weights' digest
    assert "On the triples of 2 sentences" in whole


def test_a_mistake_in_a_recipe_is_named_before_training(home):
    Path("names.bio").write_text("痛 B-病\n风 I-病", encoding="utf-8")
    for source, cause in [
        (recipe(home, "bigru-textcnn").replace('"bigru-', '"gru-'), "is none of table-filling"),
        (recipe(home, "bigru-textcnn", rounds=2), "options.rounds: Extra inputs"),
        (recipe(home, "bigru-textcnn", partner("bilstm-mha-crf", k=1)), "partner.options.k: Extra"),
        (recipe(home, "bigru-textcnn", data=Path("names.bio").absolute()), "needs data with relat"),
        (recipe(home, "bigru-textcnn", partner("table-filling")), "only a tagger and a pair"),
        (recipe(home, "bilstm-mha-crf", heads=5), "heads must divide"),
        (recipe(home, "focused-attention", k=3), "above the 2 layers"),
        (recipe(home, "focused-attention", encoder="xlnet"), "needs a BERT"),
        ('base = "model.toml"', "its own base"),
    ]:
        assert cause in train(source, Path("model"), code=1)
    assert not list(Path().glob("model*/"))


def test_the_recipes_are_valid_and_the_examples_have_their_data():
    for path in (ROOT / "recipes" / "published").glob("*.toml"):
        assert read_recipe(path).data
    for name in ARCHITECTURES:
        example = read_recipe(EXAMPLES / f"{name}.toml")
        assert isinstance(example, PublishedRecipe)
        assert example.architecture == name
        assert any(e.labels for e in read_dataset(EXAMPLES / example.data[0].path))
        assert (EXAMPLES / f"{name}.txt").is_file()
