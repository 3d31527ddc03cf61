"""A small graph, written without the model."""

from graph.model import Document, Mention, Source, Statement
from graph.writing import write
from kg_builder import names

ODD = '<img src=x onerror=alert(1)>/../?a=1#%2F"'
FORMULA = '=HYPERLINK("#a","b")'


def statement(text, sentence, subject, predicate, object_, assertion="affirmed", **details):
    """A name is looked for in the sentence, and then in the text before it."""
    start = text.index(sentence)

    def mention(name, type_):
        at = start + sentence.index(name) if name in sentence else text.index(name)
        return Mention(names.key(name), name, type_, at, at + len(name))

    ends = (
        mention(subject, "疾病"),
        mention(object_, "药物" if predicate == "药物治疗" else "症状"),
    )
    return Statement(
        ends[0], predicate, ends[1], 0.9, assertion, start, start + len(sentence), **details
    )


def add(store, title, text, statements, collection=""):
    store.declare(s.predicate for s in statements)
    source = Source(title, title, document=title, collection=collection)
    write(store, [source], [Document(title, title, text, "1", "cpu", tuple(statements))])


def fill(store):
    text = "痛风\n𠮷医生首选秋水仙碱。可见痛风石。抗生素无效。"
    first = "𠮷医生首选秋水仙碱。"
    statements = [
        statement(text, first, "痛风", "药物治疗", "秋水仙碱", section="治疗", page=7),
        statement(text, "可见痛风石。", "痛风", "临床表现", "痛风石"),
        statement(text, "抗生素无效。", "痛风", "药物治疗", "抗生素", "negated", cue="无效"),
    ]
    add(store, "痛风指南", text, statements, collection="指南")

    text = "痛风可用秋水仙碱。痛风不宜用秋水仙碱。"
    fact = "痛风", "药物治疗", "秋水仙碱"
    statements = [
        statement(text, "痛风可用秋水仙碱。", *fact),
        statement(text, "痛风不宜用秋水仙碱。", *fact, "negated", cue="不宜"),
    ]
    add(store, "门诊手册", text, statements)

    text = f"<b>{ODD}</b>引起发热。"
    add(store, ODD, text, [statement(text, text, ODD, "临床表现", "发热", section=ODD)], ODD)


def add_hub(store, name, facts):
    sentences = [f"{name}可见体征{number}号。" for number in range(facts)]
    text = "".join(sentences)
    statements = [statement(text, s, name, "临床表现", s[len(name) + 2 : -1]) for s in sentences]
    add(store, name, text, statements)
