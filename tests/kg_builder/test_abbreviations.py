import re

import pytest

from kg_builder.abbreviations import resolve
from kg_builder.names import key


def defined(marked):
    """Resolve a text that marks its [mentions]."""
    spans = [
        (mention.start() - 2 * i, mention.end() - 2 * i - 2)
        for i, mention in enumerate(re.finditer(r"\[.*?\]", marked))
    ]
    return resolve(re.sub(r"[\[\]]", "", marked), spans)


@pytest.mark.parametrize(
    ("marked", "short", "long"),
    [
        ("[多发性硬化]（multiple sclerosis，MS）好发于青年。", "MS", "多发性硬化"),
        ("[多发性硬化] (MS, multiple sclerosis)", "MS", "多发性硬化"),
        ("常见于[二尖瓣狭窄]（MS）。", "MS", "二尖瓣狭窄"),
        ("[二尖瓣狭窄（MS）]多由风湿热引起。", "MS", "二尖瓣狭窄"),
        ("[心房颤动]（简称房颤）", "房颤", "心房颤动"),
        ("[过敏性紫癜肾炎]（以下简称“紫肾”）", "紫肾", "过敏性紫癜肾炎"),
        ("[人工流产]，简称人流，", "人流", "人工流产"),
        ("[人工流产]（人流）", "人流", "人工流产"),
        ("[激素替代治疗]（HRT）", "HRT", "激素替代治疗"),
        ("[肺功能检查]（pulmonary function test，PFT）", "PFT", "肺功能检查"),
        ("[二尖瓣狭窄]（MS）常见。[二尖瓣狭窄]（MS）可闻杂音。", "MS", "二尖瓣狭窄"),
        ("[二尖瓣狭窄]（MS）常见。二尖瓣狭窄（MS）可闻杂音。", "MS", "二尖瓣狭窄"),
    ],
)
def test_definition(marked, short, long):
    assert defined(marked) == {key(short): long}


@pytest.mark.parametrize(
    "marked",
    [
        "[抗生素]（如PCN）",
        "[影像学检查]（CT）",
        "[肿瘤标志物]（CEA）",
        "[抗凝治疗]（LMWH）",
        "[淋巴瘤]（NHL）",
        "[头孢曲松]（IV）",
        "[乳腺肿块]（BRCA1）",
        "[心肌损伤]（CK，LDH）",
        "[气道疾病]（COPD）",
        "[阿托伐他汀]（Lipitor）",
        "[糖尿病肾病]（肾病）",
        "[布洛芬缓释胶囊]（以下简称本品）",
        "急性[肾小管坏死]（ATN）",
        "二尖瓣狭窄（MS）",
        "[多发性硬化]（MS）与[二尖瓣狭窄]（MS）",
        "[多发性硬化]（MS）与二尖瓣狭窄（MS）",
    ],
)
def test_what_may_be_no_definition_resolves_nothing(marked):
    assert defined(marked) == {}


def test_the_longest_mention_is_the_long_form():
    assert resolve("急性肾小管坏死（ATN）", [(2, 7), (0, 7)]) == {"atn": "急性肾小管坏死"}
