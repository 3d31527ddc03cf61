"""Schemathesis asks all that /openapi.json allows, and much that it does not."""

from contextlib import closing

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.web.sample import ODD, fill
from web.app import create_app
from web.background import BackgroundIngest

# Made-up names would all end at a 404.
KNOWN = {
    **dict.fromkeys(("name", "to", "open", "subject", "object"), ("痛风", "秋水仙碱", ODD)),
    "predicate": ("药物治疗",),
    "id": ("痛风指南",),
    "query": ("MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b", "RETURN $a AS a"),
}


@pytest.fixture
def app(graph):
    fill(graph.store)
    with closing(BackgroundIngest(graph)) as ingest:
        yield create_app(graph, ingest)


def test_no_request_gives_a_server_error_or_an_undescribed_answer(app):
    schema = schemathesis.openapi.from_wsgi("/openapi.json", app)
    operations = [result.ok() for result in schema.get_all_operations()]
    routes = [rule for rule in app.url_map.iter_rules() if rule.endpoint.startswith("api.")]
    assert len(operations) == len(routes) + 1  # and /healthz

    for operation in operations:

        @settings(max_examples=15, phases=[Phase.generate])
        @given(st.one_of(*map(operation.as_strategy, schemathesis.GenerationMode)), st.randoms())
        def ask(case, random):
            for given_ in (case.query, case.body):
                for name in KNOWN if isinstance(given_, dict) else ():
                    if isinstance(given_.get(name), str) and random.random() < 0.7:
                        given_[name] = random.choice(KNOWN[name])
            case.call_and_validate(checks=[not_a_server_error, response_schema_conformance])
            if case.method == "GET":
                page = app.test_client().get(
                    case.path.removeprefix("/api"), query_string=case.query
                )
                assert page.status_code < 500

        ask()


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_the_description_is_whole_and_needs_no_other_host(app):
    response = app.test_client().get("/openapi.json")
    references = response.text.split('"$ref":')[1:]
    names = {text.split('"')[1].removeprefix("#/components/schemas/") for text in references}
    assert names <= set(response.json["components"]["schemas"])
    assert app.test_client().get("/docs").status_code == 404
