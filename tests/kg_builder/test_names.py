from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_builder.folding import fold
from kg_builder.names import SYMMETRIC, Name, key, normalise, refers_to_topic, spelling

LINES = (files("kg_builder") / "words/synonyms.tsv").read_text("utf-8").splitlines()
SYNONYMS = [line.split("\t") for line in LINES if line and not line.startswith("#")]


@pytest.mark.parametrize(
    "spellings",
    [
        ("2型糖尿病", "Ⅱ型糖尿病", "II 型糖尿病", "２型糖尿病", "二型糖尿病", "第二型糖尿病"),
        ("凝血因子Ⅴ", "凝血因子V", "凝血因子 v"),
        ("血管紧张素Ⅱ", "血管紧张素II"),
        ("小淋巴细胞淋巴瘤", "/小淋巴细胞淋巴瘤"),
        ("NYHAⅣ级", "NYHA IV级", "NYHA 4级"),
        ("ⅢA期", "IIIa期", "3a期"),
        ("I-II期", "Ⅰ～Ⅱ期", "1-2期"),
        ("Ⅹ线", "X线", "x 线"),
        ("IL-6", "il6", "ＩＬ－６", "IL 6"),
        ("D-二聚体", "D二聚体", "D—二聚体"),
        ("Rh-阴性", "Rh阴性"),
        ("尿蛋白(+)", "尿蛋白（＋）", "尿蛋白+"),
        ("发热", "發熱", "发烧", "發燒", " 发 热。", "“发热”", "(发热"),
        ("哮喘", "氣喘病", "支气管哮喘"),
        ("银屑病", "乾癬"),
        ("慢性阻塞性肺疾病", "慢阻肺", "COPD", "copd"),
        ("急性心肌梗死", "急性心梗", "急性心肌梗塞"),
    ],
    ids=lambda spellings: key(spellings[0]),
)
def test_spellings_of_one_thing_share_an_id(spellings):
    assert len({normalise(mention).id for mention in spellings}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1型糖尿病", "2型糖尿病"),
        ("高钾血症", "低钾血症"),
        ("左心衰", "右心衰"),
        ("急性心衰", "慢性心衰"),
        ("急性心衰", "心衰"),
        ("维生素B1", "维生素B12"),
        ("HER2+", "HER2-"),
        ("HER2-", "HER2"),
        ("HER2-乳腺癌", "HER2乳腺癌"),
        ("尿蛋白(-)", "尿蛋白"),
        ("尿蛋白(+)", "尿蛋白(++)"),
        ("0.5%", "05%"),
        ("1-2岁", "12岁"),
        ("1/2", "12"),
        ("T值-2.5", "T值+2.5"),
        (">60岁", "<60岁"),
        ("血钾↑", "血钾↓"),
        ("X线", "10线"),
        ("脆性X综合征", "脆性10综合征"),
        ("1型X连锁病", "1型10连锁病"),
        ("IV给药", "4给药"),
        ("HIV型", "H4型"),
        ("肌钙蛋白I", "肌钙蛋白1"),
        ("青霉素V", "青霉素5"),
    ],
)
def test_things_that_differ_stay_apart(one, other):
    assert key(one) != key(other)


@pytest.mark.parametrize(
    ("mention", "name"),
    [
        ("ＨｂＡ２", "HbA2"),
        ("Ｂ 細胞淋巴瘤，", "B细胞淋巴瘤"),
        ("Still  disease", "Still disease"),
        ("（咳嗽）", "咳嗽"),
        ("咳嗽）", "咳嗽"),
        ("- “咳嗽”", "咳嗽"),
        ("“三凹”征", "“三凹”征"),
        ("-2.5", "-2.5"),
        ("尿糖(+)", "尿糖(+)"),
        ("Ⅲ度烧伤", "Ⅲ度烧伤"),
        ("心梗", "心肌梗死"),
        ("慢性乙肝", "慢性乙型肝炎"),
    ],
)
def test_name_is_tidy(mention, name):
    assert normalise(mention) == Name(key(name), name)


@pytest.mark.parametrize("mention", ["", " ", "。", "+", "治疗", "治療", "患者，", "它们", "本病"])
def test_what_names_nothing_is_no_entity(mention):
    assert normalise(mention) is None


def test_key_rejects_nothing():
    assert key("治療") == "治疗"
    assert key("治療") in normalise("放射性碘治疗").id


def test_topic_words():
    assert all(map(refers_to_topic, ["本病", "該病", " 本品"]))
    assert not any(map(refers_to_topic, ["肾病", "患者", "日本病毒"]))


def test_symmetric_predicates():
    assert "鉴别诊断" in SYMMETRIC
    assert "相关（导致）" not in SYMMETRIC


def test_every_synonym_leads_to_its_standard_name():
    for standard, *synonyms in SYNONYMS:
        assert synonyms
        assert fold(standard) == standard
        assert {normalise(word) for word in synonyms} == {Name(spelling(standard), standard)}


def test_no_synonym_is_listed_twice():
    counts = Counter(spelling(word) for row in SYNONYMS for word in row)
    assert [word for word, count in counts.items() if count > 1] == []


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("发發烧热型期因子ⅡIVXaB12.+-（）“”，", max_size=8))
def test_a_name_has_the_id_of_its_mention(mention):
    if name := normalise(mention):
        assert key(mention) == key(name.name) == name.id
