"""Trains a tiny real BERT on sentences made here."""

import json
import re
from dataclasses import replace
from itertools import permutations, product

import pytest
import torch
from click.testing import CliRunner
from transformers import BertConfig, BertModel, BertTokenizer

from extractors.errors import ExtractorError
from extractors.examples import Example, Label
from extractors.training import loop
from extractors.training.labels import label_loss, score
from extractors.training.noise import noise
from extractors.training.recipe import Recipe, Schedule, read_recipe
from extractors.training.standoff import key
from extractors.training.start import new_network
from extractors.training.teacher import align, read_corpus, read_sources, train_teacher
from kg_builder.cli import main

RECIPE = """
encoder = "{folder}/encoder"
held_out = 10
average = 2
threshold = 0.4
data = [{{path = "train.jsonl"}}]
training = {{epochs = 30, learning_rate = 2e-3, head_learning_rate = 2e-3, batch_tokens = 256, dropout = 0}}

[[student]]
layers = [1]
heads = 1
feed_forward = 256
epochs = 12
learning_rate = 1e-3
batch_tokens = 256
dropout = 0
documents = [{{path = "pages", passages = 5}}]

[[student]]
layers = [0]
heads = 1
feed_forward = 192
distil = false
epochs = 4
batch_tokens = 256
dropout = 0

[[student]]
layers = [0]
heads = 1
feed_forward = 192
distil = false
epochs = 1
batch_tokens = 256
dropout = 0
"""  # noqa: E501


def line(disease, drug, sign):
    triples = [("用药", drug, "药"), ("表现", sign, "症")]
    spo_list = [
        {"subject": disease, "subject_type": "病", "predicate": p, "object": o, "object_type": t}
        for p, o, t in triples
    ]
    return {"text": f"{disease}可见{sign}，可用{drug}。", "spo_list": spo_list}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    words = (
        ["痛风", "肺炎", "偏头痛", "贫血"],
        ["布洛芬", "青霉素", "铁剂"],
        ["发热", "咳嗽", "乏力", "恶心"],
    )
    lines = [line(*chosen) for chosen in product(*words)]
    (folder / "train.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    (folder / "pages").mkdir()
    (folder / "pages" / "a.md").write_text("肺炎可见乏力，可用青霉素。", encoding="utf-8")
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted({c for x in lines for c in x["text"]}),
    ]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(
        folder / "encoder"
    )
    torch.manual_seed(0)
    shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), intermediate_size=384, **shape)
    BertModel(config).save_pretrained(folder / "encoder")
    (folder / "recipe.toml").write_text(RECIPE.format(folder=folder.as_posix()))
    return folder


def kg(*arguments, **environment):
    result = CliRunner(env=environment).invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )
    assert result.exit_code == 0, result.stderr
    return result


def test_a_recipe_gives_a_model_that_serves(folder, tmp_path):
    model = tmp_path / "model"
    assert "student 2" in kg("train", folder / "recipe.toml", "-o", model).stderr
    scores = kg("evaluate", folder / "train.jsonl", "--json", KG_MODEL=str(model))
    assert json.loads(scores.stdout)["f1"] > 0.95
    first = kg("predict", folder / "train.jsonl", KG_MODEL=str(model)).stdout.splitlines()[0]
    assert {t["object"]["@value"] for t in json.loads(first)["spo_list"]} == {"布洛芬", "发热"}
    extracted = kg("extract", folder / "pages" / "a.md", "--json", KG_MODEL=str(model))
    assert {json.loads(row)["predicate"] for row in extracted.stdout.splitlines()} == {
        "用药",
        "表现",
    }
    assert "threshold of 0.4:" in (model / "README.md").read_text("utf-8")
    assert "triple F1" in (model / "README.md").read_text("utf-8")
    assert not any(b"site-packages" in path.read_bytes() for path in model.iterdir())


def test_a_resumed_run_ends_with_the_same_weights(folder, tmp_path, monkeypatch):
    recipe = read_recipe(folder / "recipe.toml")
    schedule = recipe.training.model_copy(
        update={"epochs": 2, "dropout": 0.1, "token_dropout": 0.1}
    )
    recipe = recipe.model_copy(update={"training": schedule})
    corpus, steps = read_corpus(recipe, folder), []

    def train(checkpoints, stop_at=None, corpus=corpus):
        def report(_stage, done, _total, _loss):
            steps.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

        network = new_network(recipe, corpus.schema, "cpu")
        train_teacher(network, recipe, corpus, tmp_path / checkpoints, report)
        return network.state_dict()

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("stopped", stop_at=3)
    resumed = train("stopped")
    assert steps == list(range(1, len(steps) + 1))
    torch.testing.assert_close(resumed, train("whole"), rtol=0, atol=0)
    with pytest.raises(ExtractorError, match="another recipe or other data"):
        train("stopped", corpus=replace(corpus, sentences=corpus.sentences[1:]))


def test_noise_drops_its_share_and_only_while_training(folder):
    encoder = BertModel.from_pretrained(folder / "encoder")
    ids, ones = torch.full((40, 100), 5), torch.ones(99, 101)
    torch.manual_seed(0)
    with noise(encoder, Schedule(dropout=0.25, token_dropout=0.1)):
        encoder.train()
        blank = (encoder.get_input_embeddings()(ids) == 0).all(-1)
        dropped = encoder.embeddings.dropout(ones)
    assert blank.float().mean() == pytest.approx(0.1, abs=0.02)
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
    encoder.eval()
    assert encoder.get_input_embeddings()(ids).any(-1).all()
    assert encoder.embeddings.dropout(ones).equal(ones)


def test_a_batch_too_large_for_the_gpu_is_learnt_in_parts(folder, tmp_path):
    recipe = read_recipe(folder / "recipe.toml")
    schedule = recipe.training.model_copy(update={"epochs": 0.1})
    recipe = recipe.model_copy(update={"training": schedule})
    corpus, losses = read_corpus(recipe, folder), []

    def train(most):
        def small_card(_, inputs):
            if len(inputs[0]) > most:
                raise torch.OutOfMemoryError

        network = new_network(recipe, corpus.schema, "cpu")
        network.register_forward_pre_hook(small_card)
        train_teacher(network, recipe, corpus, tmp_path / str(most), lambda *r: losses.append(r[3]))

    train(100)
    train(3)
    assert losses == pytest.approx([losses[0]] * 2, rel=0.05)
    with pytest.raises(ExtractorError, match="too little memory"):
        train(0)


def test_partial_labels_push_only_what_they_know(folder):
    recipe = read_recipe(folder / "recipe.toml")
    corpus = read_corpus(recipe, folder)
    network = new_network(recipe, corpus.schema, "cpu")

    def pushes(predicates, complete_for, holds=True):
        """Which way the loss moves each predicate's logit, for each order of the two names."""
        labels = (Label("痛风", predicates, "发热"),)
        example = Example("痛风可见发热。", labels * holds, complete_for, labels * (not holds))
        batch = align([example], corpus.tokenizer)
        scores = score(network, batch)
        (slope,) = torch.autograd.grad(label_loss(batch, scores, corpus.schema), scores.pairs)
        return [(-slope[0, s, o]).sign().tolist() for s, o in permutations(range(2))]

    assert corpus.schema.predicates == ["用药", "表现"]
    assert pushes(("表现",), None) == [[-1, 1], [-1, -1]]
    assert pushes(("表现",), frozenset(["表现"])) == [[0, 1], [0, -1]]
    assert pushes(("用药", "表现"), frozenset(["用药", "表现"])) == [[1, 1], [-1, -1]]
    assert pushes(("表现",), frozenset()) == [[0, 1], [0, 0]]
    assert pushes(("表现",), frozenset(), holds=False) == [[0, -1], [0, 0]]


def test_stand_off_labels_complete_the_texts_that_they_list(folder, tmp_path):
    texts = ["肺炎可见咳嗽。", "贫血。", "未列出。"]
    (tmp_path / "bare.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    listed = f"用药 表现\n{key(texts[0])} 0,2,1,4,6\n{key(texts[1])}\n"
    (tmp_path / "labels.txt").write_text(listed, encoding="utf-8")
    source = 'encoder = "bundled"\ndata = [{path = "bare.jsonl", labels = "labels.txt"}]'
    (tmp_path / "recipe.toml").write_text(source)
    recipe, both = read_recipe(tmp_path / "recipe.toml"), frozenset(["用药", "表现"])
    assert read_sources(recipe.data, tmp_path)[0][0] == [
        Example(texts[0], (Label("肺炎", ("表现",), "咳嗽"),), both),
        Example(texts[1], (), both),
        Example(texts[2]),
    ]
    (tmp_path / "labels.txt").write_text(listed.replace(",1,", ",7,"), encoding="utf-8")
    with pytest.raises(ExtractorError, match="not a file of stand-off labels"):
        read_sources(recipe.data, tmp_path)


def test_a_mistake_in_a_recipe_is_named_before_training(folder, tmp_path):
    good = (folder / "recipe.toml").read_text()
    for before, after, cause in [
        ("held_out", "heldout", "heldout: Extra inputs"),
        ("train.jsonl", "absent.jsonl", "absent.jsonl: No such file"),
        ("heads = 1", "heads = 1\ndistil = false", "of no use with distil = false"),
        ("average = 2", "average = 3", "to have one shape"),
        ("layers = [1]", "layers = [5]", "that its teacher lacks"),
    ]:
        (tmp_path / "recipe.toml").write_text(good.replace(before, after, 1))
        result = CliRunner().invoke(
            main, ["train", "recipe.toml", "--data", str(folder), "-o", "m"]
        )
        assert (result.exit_code, cause in result.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["recipe.toml"]


def test_the_bundled_model_continues_on_another_schema(tmp_path):
    first = line("痛风", "秋水仙碱", "关节痛")
    first["spo_list"][0]["predicate"] = "药物治疗"
    (tmp_path / "own.jsonl").write_text(json.dumps(first))
    recipe = Recipe(encoder="bundled", data=[{"path": "own.jsonl"}], training={"epochs": 12})
    corpus = read_corpus(recipe, tmp_path)
    network = new_network(recipe, corpus.schema, "cpu")

    def logits():
        return score(network, corpus.sentences).pairs[0, 0].detach()  # [object, predicate]

    assert corpus.schema.predicates == ["药物治疗", "表现"]
    before = logits()
    assert before[1, 0] > 0 > before[2, 1]
    train_teacher(network, recipe, corpus, tmp_path, lambda *_: None)
    assert logits()[2, 1] > before[2, 1] + 1


def test_a_model_that_was_trained_on_english_ingests_english(folder, tmp_path, pytestconfig):
    data = pytestconfig.rootpath / "examples/recipes/data/reactions.pubtator"
    words = sorted(set(re.findall(r"[a-z]+|\.", data.read_text("utf-8").lower())))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={t: n for n, t in enumerate(tokens)}).save_pretrained("encoder")
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), intermediate_size=64, **shape)).save_pretrained(
        "encoder"
    )
    (tmp_path / "recipe.toml").write_text(
        f'encoder = "absent"\ndata = [{{path = "{data.as_posix()}"}}]\n'
        "training = {epochs = 40, learning_rate = 2e-3, head_learning_rate = 2e-3, dropout = 0}"
    )
    kg("train", "recipe.toml", "--encoder", "encoder", "-o", "model")
    (tmp_path / "a.txt").write_text("The patient developed hepatitis after taking isoniazid.")
    kg("ingest", "a.txt", KG_MODEL="model")
    fact = json.loads(kg("search", "hepatitis", "--json", KG_MODEL="model").stdout)
    assert (fact["subject"], fact["predicate"]) == ("isoniazid", "CID")
    for model, file, cause in [
        ("model", folder / "pages", "is Chinese"),
        (None, "b.txt", "no Chinese"),
    ]:
        (tmp_path / "b.txt").write_text("Aspirin can cause ulcers.")
        result = CliRunner(env={"KG_MODEL": model}).invoke(main, ["ingest", str(file), "--json"])
        assert (result.exit_code, cause in result.stdout) == (1, True)
