import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_builder.folding import fold, wide_punctuation


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("糖尿病會引起視網膜病變。", "糖尿病会引起视网膜病变。"),
        ("服藥後反覆噁心，隨著時間顯著減輕", "服药后反复恶心，随着时间显著减轻"),
        ("乾咳、麻痺、睪丸炎、衞生、症候群的徵象", "干咳、麻痹、睾丸炎、卫生、症候群的征象"),
        ("ＨｂＡ１ｃ＞６．５％", "HbA1c>6.5%"),
        ("发热\u3000咳嗽\u00a0头痛\t乏力\u200b\n", "发热 咳嗽 头痛 乏力 \n"),
    ],
)
def test_variants_fold_to_one_spelling(text, folded):
    assert fold(text) == folded


@pytest.mark.parametrize(
    "text", ["疗效显著，为什么？", "磺胺甲噁唑（口服）；覆盖创面：每日2次！", "😷𠮷①Ⅱ型β"]
)
def test_simplified_text_and_its_punctuation_stay(text):
    assert fold(text) == text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("反覆隨著噁心甦藥Ａ\u3000")))
def test_folding_keeps_the_length_and_is_final(text):
    assert len(fold(text)) == len(text)
    assert fold(fold(text)) == fold(text)


def test_the_model_reads_punctuation_in_one_width():
    assert wide_punctuation("检查:滴度1:80,血沉(ESR);") == "检查：滴度1:80，血沉（ESR）；"
