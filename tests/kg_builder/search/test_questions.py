import pytest

from extractors.folder import ModelConfig
from kg_builder import inserts
from kg_builder.search.questions import PREDICATES, WORDS, readings, relations
from kg_builder.settings import load_settings

KNOWN = {"痛风", "咯血", "肾功能", "阿司匹林", "药物性肝炎", "2型糖尿病", "Crohn disease"}

# The question, its names, and the first relation that it asks for
CASES = """
痛风吃什么药|痛风|药物治疗 subject
请问，得了痛风应该用哪些药物比较好？|痛风|药物治疗 subject
治疗痛风的药有哪些|痛风|药物治疗 subject
什么药能治痛风|痛风|药物治疗 subject
痛风 药物治疗|痛风|药物治疗 subject
痛风患者不宜服用哪些药|痛风|禁忌 object
痛风禁用什么药|痛风|禁忌 object
痛风怎么治|痛风|药物治疗 subject
如何治疗２型糖尿病|2型糖尿病|药物治疗 subject
Crohn disease 有什么症状|Crohn disease|临床表现 subject
药物性肝炎的临床表现有哪些|药物性肝炎|临床表现 subject
痛风 症状|痛风|临床表现 subject
哪些病会引起咯血|咯血|病因 subject
咯血可能是什么病|咯血|病因 subject
为什么会得痛风|痛风|病因 subject
痛风是什么原因引起的|痛风|病因 subject
什么药会导致咯血|咯血|不良反应 object
痛风会引起什么病|痛风|并发症 subject
痛风有哪些并发症|痛风|并发症 subject
痛风要做哪些检查|痛风|实验室检查 subject
肾功能怎么查|肾功能|实验室检查 subject
痛风挂什么科|痛风|就诊科室 subject
痛风需要和哪些疾病鉴别|痛风|鉴别诊断 either
怎样预防痛风|痛风|预防 subject
哪些人容易得痛风|痛风|多发群体 subject
痛风能治好吗|痛风|预后状况 subject
痛风的发病部位|痛风|发病部位 subject
阿司匹林能治什么病|阿司匹林|药物治疗 object
阿司匹林有什么副作用|阿司匹林|不良反应 subject
什么人不能吃阿司匹林|阿司匹林|禁忌 subject
阿司匹林不能和什么药一起吃|阿司匹林|相互作用 subject
痛风能不能吃阿司匹林|痛风+阿司匹林|药物治疗 subject
阿司匹林可以治疗痛风吗|痛风+阿司匹林|药物治疗 subject
阿司匹林会引起咯血吗|阿司匹林+咯血|临床表现 subject
痛风和阿司匹林有什么关系|痛风+阿司匹林|
什么是痛风|痛风|
"""


@pytest.mark.parametrize(("text", "names", "first"), [c.split("|") for c in CASES.split("\n") if c])
def test_a_question_is_read(text, names, first):
    question = next(q for q in readings(text) if KNOWN.issuperset(q.names))
    assert "+".join(question.names) == names
    assert "".join(f"{r.predicate} {r.role}" for r in question.relations[:1]) == first


@pytest.mark.parametrize("never", ["不能", "不可以", "不宜", "不要", "忌", "避免", "最好别", "少"])
def test_a_question_for_what_to_avoid_is_never_one_for_what_to_take(never):
    for question in readings(f"痛风{never}吃什么药"):
        if question.names == ("痛风",):
            assert ("药物治疗", "affirmed") not in {
                (r.predicate, r.assertion) for r in question.relations
            }


def test_the_word_list_and_the_model_know_the_same_predicates():
    schema = {*ModelConfig.read(load_settings().model).schema.predicates, *inserts.PREDICATES}
    asked = {r.predicate for question in WORDS["questions"] for r in relations(question)}
    assert asked | set(PREDICATES) == schema
