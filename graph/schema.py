"""The nodes and relationships that the product stores, with their properties' Ladybug types."""

NODES = {  # each also has a unique `id`
    "KgMeta": "format INT64, revision STRING",
    "KgChange": "number INT64, documents STRING[]",
    "KgVocabulary": "size INT64, terms STRING",
    "KgDecision": """number INT64, action STRING, subject STRING, predicate STRING, object STRING,
        subject_id STRING, object_id STRING, symmetric BOOLEAN, pairs STRING[], made STRING""",
    "Source": """file STRING, document STRING, error STRING, fingerprint STRING, collection STRING,
        kind STRING, date STRING, metadata STRING[], `columns` STRING""",
    "Document": "title STRING, text STRING, kind STRING, version STRING, runtime STRING",
    "Entity": "name STRING, type STRING, aliases STRING[], code STRING, tally STRING",
    "Statement": """document STRING, kind STRING, fact STRING, predicate STRING, assertion STRING,
        cue STRING, limited_to STRING, confidence DOUBLE, section STRING, sentence STRING,
        sentence_start INT64, page INT64, symmetric BOOLEAN, subject_key STRING, object_key STRING,
        subject STRING, subject_type STRING, subject_text STRING,
        subject_start INT64, subject_end INT64,
        object STRING, object_type STRING, object_text STRING,
        object_start INT64, object_end INT64""",
}
RELATIONSHIPS = {
    "HOLDS": "FROM Source TO Document",
    "FOUND_IN": "FROM Statement TO Document",
    "SUBJECT": "FROM Statement TO Entity",
    "OBJECT": "FROM Statement TO Entity",
    "MENTIONS": """FROM Document TO Entity, assertion STRING, cue STRING, `key` STRING,
        name STRING, type STRING, text STRING, text_start INT64, text_end INT64""",
}
FACT = """FROM Entity TO Entity, predicate STRING, support INT64, `references` INT64, records INT64,
    confidence DOUBLE, accepted BOOLEAN"""


def properties(label: str) -> list[str]:
    return ["id", *(column.split()[0].strip("`") for column in NODES[label].split(","))]
