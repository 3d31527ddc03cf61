import pytest

from extractors.triples import Extraction, Mention, Triple
from kg_builder.passages import cut
from kg_builder.reading import read_bytes
from kg_builder.statements import statements_of


@pytest.mark.parametrize(
    ("sentence", "predicate", "name", "expected"),
    [
        ("又称历节风。", "同义词", "历节风", [("历节风", "affirmed")]),
        ("可并发肾病（CKD）。", "同义词", "CKD", []),
        ("MRI", "影像学检查", "MRI", [("磁共振成像", "affirmed")]),
        ("Department of Radiology, MRI unit, First Hospital", "影像学检查", "MRI", []),
        ("患者无咳嗽。", "临床表现", "无咳嗽", [("咳嗽", "negated")]),
        ("服用呋塞米后曾有发作。", "药物治疗", "呋塞米", []),
        ("呋塞米可诱发本病。", "药物治疗", "呋塞米", []),
        ("服用别嘌醇后发作明显减少。", "药物治疗", "别嘌醇", [("别嘌醇", "affirmed")]),
        ("常见不良反应：腹泻。", "临床表现", "腹泻", []),
    ],
)
def test_what_becomes_of_a_triple_about_the_topic(sentence, predicate, name, expected):
    (part,) = read_bytes("a.md", f"# 痛风\n\n{sentence}".encode())
    (passage,) = cut(part.document)
    start = passage.text.index(name)
    ends = Mention(0, 2, "疾病", 1), Mention(start, start + len(name), "症状", 1)
    extraction = Extraction(ends, (Triple(ends[0], predicate, ends[1], 0.9),))
    found = statements_of(part.document, [passage], [extraction])
    others = [(m.name, s.assertion) for s in found for m in (s.subject, s.object) if m.start > 2]
    assert others == expected


@pytest.mark.parametrize(
    ("sentence", "assertion"),
    [
        ("Among the patients that we followed, " * 8 + "aspirin caused a rash.", "affirmed"),
        ("In these patients, aspirin did not cause a rash.", "negated"),
        ("No rash followed aspirin.", "negated"),
        ("After aspirin, rash was not observed.", "negated"),
        ("We think that aspirin may cause a rash.", "possible"),
        ("With aspirin, a rash cannot be excluded.", "possible"),
        ("Fever was not seen after aspirin, and rash was.", "affirmed"),
        ("There was no fever, but aspirin caused a rash.", "affirmed"),
        ("Not only aspirin caused a rash that did not itch.", "affirmed"),
        ("NO release by aspirin caused a rash.", "affirmed"),
    ],
)
def test_english_makes_statements_for_a_model_that_reads_it(sentence, assertion):
    (part,) = read_bytes("a.md", sentence.encode())
    (passage,) = cut(part.document, chinese=False)
    drug, sign = (
        Mention(sentence.index(name), sentence.index(name) + len(name), "Thing")
        for name in ("aspirin", "rash")
    )
    extraction = Extraction((drug, sign), (Triple(drug, "causes", sign, 0.9),))
    (found,) = statements_of(part.document, [passage], [extraction])
    assert (found.object.name, found.assertion) == ("rash", assertion)


def test_a_part_of_the_topic_is_the_topic():
    (part,) = read_bytes("a.md", "# 慢性胃炎\n\n常有嗳气。".encode())
    (passage,) = cut(part.document)
    sign = Mention(7, 9, "症状", 1)
    subjects = [Mention(start, 4, "疾病", 1) for start in (0, 2)]
    triples = tuple(Triple(subject, "临床表现", sign, 0.9) for subject in subjects)
    found = statements_of(part.document, [passage], [Extraction((*subjects, sign), triples)])
    assert [(s.subject.name, s.object.name) for s in found] == [("慢性胃炎", "嗳气")]
