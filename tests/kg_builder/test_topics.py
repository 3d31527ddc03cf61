import pytest

from kg_builder.topics import parse_heading


def part(heading, span):
    return heading[slice(*span)] if span else None


@pytest.mark.parametrize(
    ("heading", "disease"),
    [
        ("偏头痛", "偏头痛"),
        ("登革热", "登革热"),
        ("糖尿病性视网膜病变", "糖尿病性视网膜病变"),
        ("第十二节急性肾盂肾炎", "急性肾盂肾炎"),
        ("（三）支气管哮喘", "支气管哮喘"),
        ("2.1.3缺铁性贫血", "缺铁性贫血"),
        ("2型糖尿病", "2型糖尿病"),
        ("3.2型糖尿病", "2型糖尿病"),
        ("21-三体综合征", "21-三体综合征"),
        ("《慢性荨麻疹诊疗指南（2023版）》", "慢性荨麻疹"),
        ("《中国肺结核诊断与治疗指南》解读", "肺结核"),
        ("2021年中国甲状腺癌多学科管理专家共识", "甲状腺癌"),
        ("青光眼概述", "青光眼"),
        ("胃溃疡的治疗", "胃溃疡"),
        ("肝硬化并发症", "肝硬化"),
        ("心力衰竭（HF）", "心力衰竭"),
        ("针刺治疗面瘫", "面瘫"),
        ("治疗相关性白血病", "治疗相关性白血病"),
        ("超声在肝癌中的应用", "肝癌"),
        ("老年人的便秘", "便秘"),
        ("药物引起的肝损伤", "药物引起的肝损伤"),
        ("儿童和青少年肥胖", "儿童和青少年肥胖"),
        ("皮肤病-真菌-足癣", "足癣"),
        ("吉兰-巴雷综合征", "吉兰-巴雷综合征"),
        ("什么是痛风？", "痛风"),
    ],
)
def test_a_heading_names_its_disease(heading, disease):
    parsed = parse_heading(heading)
    assert part(heading, parsed.disease) == disease
    assert not parsed.several


@pytest.mark.parametrize(
    "heading",
    [
        "并发症",
        "【适应症】",
        "发病",
        "其他疾病",
        "继发感染",
        "术后镇痛",
        "头孢曲松",
        "麻疹疫苗",
        "臂丛神经阻滞",
        "如何包扎烧伤",
        "哪些人容易得冠心病",
        "一、",
        "",
        "肺炎" * 60,
    ],
)
def test_no_disease_is_guessed(heading):
    assert parse_heading(heading).disease is None


@pytest.mark.parametrize(
    "heading", ["甲沟炎和脓性指头炎", "癫痫及其他发作性疾病", "胃、十二指肠溃疡"]
)
def test_a_series_is_not_one_disease(heading):
    assert parse_heading(heading).several


@pytest.mark.parametrize(
    ("heading", "label", "plain"),
    [
        ("二、痛风的症状和体征", "症状和体征", True),
        ("【临床表现】", "临床表现", True),
        ("痛风概述", None, True),
        ("痛风（gout）", None, False),
        ("1.别嘌醇：", "别嘌醇", False),
        ("手术治疗", "手术治疗", False),
        ("痛风诊疗指南", None, False),
    ],
)
def test_what_a_heading_adds_to_the_disease(heading, label, plain):
    parsed = parse_heading(heading)
    assert (part(heading, parsed.label), parsed.plain) == (label, plain)
