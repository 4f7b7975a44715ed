"""The contract of a sentence store, on tantivy and on the OpenSearch that a variable names."""

import math
import os
import random
import signal
from collections import Counter
from contextlib import suppress

import pytest
import requests

from kgstore.errors import InputError, StoreError
from kgstore.facts import Kind
from kgstore.loading import LoadJob
from kgstore.manifest import Selection
from kgstore.servers import Servers
from retrieval.knowledge import KnowledgeBase
from retrieval.sentences.connecting import sentence_stores
from retrieval.sentences.loading import TextJob
from retrieval.sentences.store import Sentence
from tests.graphs import table
from tests.processes import run_apart

URL = os.environ.get("WHYPATH_TEST_OPENSEARCH_URL")
needs_opensearch = [
    pytest.mark.server,
    pytest.mark.skipif(not URL, reason="WHYPATH_TEST_OPENSEARCH_URL is not set"),
]
only_opensearch = pytest.mark.parametrize(
    "url", [pytest.param(URL, marks=needs_opensearch, id="opensearch")]
)
only_tantivy = pytest.mark.parametrize("url", [pytest.param(None, id="tantivy")])

NOTES = "Bees make honey. A café sells (hot) tea/coffee. Wasps and bees sting people."


@pytest.fixture(
    params=[
        pytest.param(None, id="tantivy"),
        pytest.param(URL, marks=needs_opensearch, id="opensearch"),
    ]
)
def url(request):
    return request.param


@pytest.fixture
def knowledge(home, url):
    knowledge = KnowledgeBase(home, Servers(opensearch_url=url))
    yield knowledge
    with suppress(StoreError):
        store_of(knowledge).sweep(())


def store_of(knowledge):
    return sentence_stores(knowledge.home, knowledge.servers, knowledge.store, writing=True)[0]


def load(knowledge, text, name="notes"):
    path = knowledge.home.parent / f"{name}.txt"
    path.write_text(text, encoding="utf-8")
    return knowledge.load_text(TextJob([str(path)], name)).source


def found(knowledge, words, limit=10):
    return [hit.sentence.text for hit in knowledge.search(words, limit)]


def indexes():
    return set(requests.get(f"{URL}/whypath-*/_alias").json()) if URL else set()


def stored(knowledge):
    """Whatever holds sentences, in the home or on the server."""
    return indexes() | {path for path in knowledge.home.glob("**/sentences/*") if path.is_dir()}


def test_search_ignores_case_accents_and_endings_and_cites_the_file(knowledge):
    load(knowledge, NOTES)
    assert found(knowledge, "STINGING bee") == ["Wasps and bees sting people.", "Bees make honey."]
    [hit] = knowledge.search("cafe\u0301")
    assert hit.sentence[1:] == ("notes", (knowledge.home.parent / "notes.txt").as_uri())
    assert found(knowledge, "cafe") == [hit.sentence.text]
    assert found(knowledge, "the of") == found(knowledge, "zebra") == found(knowledge, "") == []


@pytest.mark.parametrize("form", ["({}", '"{}', "title:{}", "-{}", "{}^~[/\\", "* OR {} && !"])
def test_a_query_is_never_syntax(knowledge, form):
    load(knowledge, NOTES)
    assert found(knowledge, form.format("honey")) == ["Bees make honey."]


def test_ranking_is_bm25_with_ties_in_the_order_of_the_text(knowledge):
    rng = random.Random(4)
    vocabulary = [f"w{number}" for number in range(12)]
    weights = [1 / (rank + 1) for rank in range(12)]
    texts = [rng.choices(vocabulary, weights, k=rng.randint(2, 5)) for _ in range(1500)]
    load(knowledge, "\n\n".join(f"{' '.join(w)} id{n}" for n, w in enumerate(texts)))
    holders = Counter(word for words in texts for word in set(words))
    mean = sum(len(words) + 1 for words in texts) / len(texts)

    def score(words, query):
        norm = 1.2 * (0.25 + 0.75 * (len(words) + 1) / mean)
        rarity = {q: math.log(1 + (1500.5 - holders[q]) / (holders[q] + 0.5)) for q in query}
        return sum(rarity[q] * words.count(q) / (words.count(q) + norm) for q in query)

    for _ in range(25):
        query = rng.sample(vocabulary, rng.randint(1, 4))
        best = sorted(range(1500), key=lambda n: -round(score(texts[n], query), 9))[:3]
        hits = knowledge.search(" ".join(query), 3)
        assert [hit.sentence.text.split()[-1] for hit in hits] == [f"id{n}" for n in best]
        assert hits[0].score == pytest.approx(score(texts[best[0]], query), rel=1e-4)


def test_a_sentence_of_stop_words_counts_alike_in_every_store(knowledge):
    load(knowledge, "Bees hum. It is so.")
    [hit] = knowledge.search("bees")
    assert hit.score == pytest.approx(math.log(2) / (1 + 1.2 * (0.25 + 0.75 * 2 / 1.5)), rel=1e-5)


def test_sentences_are_numbered_across_batches_and_loads(knowledge, monkeypatch):
    whole = load(knowledge, NOTES)
    monkeypatch.setattr("retrieval.sentences.loading.BATCH", 2)
    assert load(knowledge, NOTES) == whole
    address = (knowledge.home.parent / "notes.txt").as_uri()
    index = store_of(knowledge).open(whole)
    assert index.sentences([2, 0]) == [
        Sentence("Wasps and bees sting people.", "notes", address),
        Sentence("Bees make honey.", "notes", address),
    ]
    assert index.sentences([]) == []


def test_a_small_text_is_not_crowded_out_and_can_be_selected(knowledge):
    load(knowledge, "Bees hum loudly.", "small")
    load(knowledge, "Bees fly. Bees rest. " + "Ants dig. " * 50, "large")
    assert {hit.source for hit in knowledge.search("bees", 2)} == {"small", "large"}
    assert [hit.source for hit in knowledge.search("bees", 9, Selection(["small"]))] == ["small"]


def test_loading_again_replaces_and_unloading_leaves_nothing(knowledge):
    before = stored(knowledge)
    load(knowledge, NOTES)
    once, version = len(stored(knowledge)), knowledge.stats()["version"]
    for _ in range(2):
        load(knowledge, "Bees build combs.")
        assert len(stored(knowledge)) == once
    assert found(knowledge, "bees") == ["Bees build combs."]
    assert knowledge.stats()["sentences"] == 1
    assert knowledge.stats()["version"] != version
    knowledge.unload("notes")
    assert stored(knowledge) == before


def test_facts_that_take_a_texts_name_clear_its_sentences(knowledge):
    before = stored(knowledge)
    load(knowledge, NOTES)
    knowledge.load(LoadJob("notes", Kind.USER, ["x"], lambda *_: [table([("a", "R", "b")])]))
    assert stored(knowledge) == before


def test_a_text_loaded_under_two_names_survives_unloading_one(knowledge):
    load(knowledge, NOTES)
    knowledge.load_text(TextJob([str(knowledge.home.parent / "notes.txt")], "copy"))
    knowledge.unload("notes")
    assert found(knowledge, "honey") == ["Bees make honey."]


def test_a_failed_load_changes_nothing(knowledge, tmp_path, monkeypatch):
    load(knowledge, NOTES)
    before = knowledge.stats(), stored(knowledge)
    monkeypatch.setattr("retrieval.sentences.loading.BATCH", 1)
    (tmp_path / "bad.jsonl").write_text('{"text": "Bees swim."}\n{"text": "Bees read."}\n{\n')
    with pytest.raises(InputError, match=r"line 3.*Nothing was loaded"):
        knowledge.load_text(TextJob([str(tmp_path / "bad.jsonl")], "notes"))
    assert (knowledge.stats(), stored(knowledge)) == before
    assert found(knowledge, "swim honey") == ["Bees make honey."]


@pytest.mark.parametrize("moment", ["return _Draft.add", "return _Draft.publish"])
def test_a_killed_load_is_unseen_and_a_rerun_clears_it(knowledge, tmp_path, url, moment):
    load(knowledge, NOTES)
    size = len(stored(knowledge))
    (tmp_path / "notes.txt").write_text("Bees build combs.")
    command = "load", "text", tmp_path / "notes.txt", "--opensearch-url", url or ""
    prelude = "import retrieval.sentences.loading, retrieval.sentences.opensearch"
    assert run_apart(*command, kill_at=moment, prelude=prelude).returncode == -signal.SIGKILL
    assert found(knowledge, "honey combs") == ["Bees make honey."]
    load(knowledge, "Bees build combs.")
    assert found(knowledge, "honey combs") == ["Bees build combs."]
    assert len(stored(knowledge)) == size


@only_tantivy
def test_a_damaged_index_is_rebuilt_but_damaged_sentences_are_reported(knowledge):
    def damage(pattern):
        [path] = knowledge.home.glob(pattern)
        content = bytearray(path.read_bytes())
        content[len(content) // 8 : len(content) // 4] = bytes(
            len(content) // 4 - len(content) // 8
        )
        path.write_bytes(content)

    load(knowledge, NOTES)
    damage("cache/sentences/*/index-*/*.store")
    assert found(knowledge, "honey") == ["Bees make honey."]
    damage("cache/sentences/*/index-*/*.term")
    damage("sentences/*/*.parquet")
    with pytest.raises(StoreError, match=r"damaged.*load 'notes' again"):
        knowledge.search("honey")
    load(knowledge, NOTES)
    assert found(knowledge, "honey") == ["Bees make honey."]


@only_tantivy
@pytest.mark.parametrize("limit", [300, 30_000])
def test_a_full_disk_loses_nothing(knowledge, tmp_path, limit):
    load(knowledge, NOTES)
    before = stored(knowledge)
    (tmp_path / "notes.txt").write_text("".join(f"Bee {n} hums.\n" for n in range(9000)))
    result = run_apart("load", "text", tmp_path / "notes.txt", file_size=limit)
    assert result.returncode == 1
    assert "Free some space" in result.stderr
    assert found(knowledge, "honey hum") == ["Bees make honey."]
    assert stored(knowledge) == before


@only_tantivy
def test_an_open_index_outlives_its_unloading(knowledge):
    index = store_of(knowledge).open(load(knowledge, NOTES))
    knowledge.unload("notes")
    [[match]] = index.matches([["honey"]], 5)
    assert index.sentences([match.number])[0].text == "Bees make honey."


@only_opensearch
def test_knowledge_bases_that_share_a_server_leave_each_other_alone(knowledge, tmp_path):
    other = KnowledgeBase(tmp_path / "other", knowledge.servers)
    load(knowledge, NOTES)
    load(other, NOTES)
    other.unload("notes")
    assert found(knowledge, "honey") == ["Bees make honey."]


@only_opensearch
def test_sentences_kept_elsewhere_are_reported_with_the_setting(knowledge):
    load(knowledge, NOTES)
    with pytest.raises(StoreError, match="WHYPATH_OPENSEARCH_URL"):
        KnowledgeBase(knowledge.home, Servers()).search("honey")


@only_opensearch
def test_a_refused_sentence_fails_the_load(knowledge):
    before = indexes()
    with store_of(knowledge).drafting() as draft:
        [index] = indexes() - before
        requests.put(f"{URL}/{index}/_settings", json={"blocks.write": True}).raise_for_status()
        with pytest.raises(StoreError, match=r"refused a sentence.*blocked"):
            draft.add([Sentence("Bees hum.", "notes", None)])


@only_opensearch
def test_a_failed_search_is_an_error_and_not_an_empty_result(knowledge):
    before = indexes()
    index = store_of(knowledge).open(load(knowledge, NOTES))
    requests.delete(f"{URL}/{(indexes() - before).pop()}").raise_for_status()
    with pytest.raises(StoreError, match="no such index"):
        index.matches([["honey"]], 3)
