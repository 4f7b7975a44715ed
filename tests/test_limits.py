"""Each limit of docs/limits.md: far past it, a command refuses within little memory."""

import gzip
import json
import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from cli.web.refusals import MAX_BODY
from kgstore import archives, cypher, files, json_files, loading, paths
from kgstore.readers.cells import MAX_NAME
from retrieval import question
from retrieval.corpora import mediawiki
from retrieval.corpora.document import MAX_DOCUMENT
from retrieval.corpora.reading import MAX_SENTENCE
from retrieval.sentences.ranking import MAX_HITS
from retrieval.sentences.terms import MAX_TERMS
from tests.processes import run_apart

MEMORY = 1 << 30
LINE = "x" * 1000


def endless(start, repeated):
    """A small gzip file that unpacks to 4 GB."""
    block = (repeated * ((4 << 20) // len(repeated))).encode()
    return gzip.compress(start.encode()) + gzip.compress(block) * 1024


def asking(text, choices):
    return json.dumps({"question": text, "choices": choices})


PAST = {
    "line.csv.gz": ("load triples", lambda: endless("a,R,", LINE), "at most 16 MB"),
    "line.gz": ("load conceptnet", lambda: endless("", LINE), "at most 16 MB"),
    "quote.csv.gz": ("load triples", lambda: endless('a,R,b\nc,R,"', f"{LINE}\n"), "line 2"),
    "list.json.gz": ("retrieve", lambda: endless("[\n", f'"{LINE}",\n'), "at most 256 MB"),
    "notes.md.gz": ("load text", lambda: endless("", f"{LINE}\n"), "Markdown file may"),
    "wiki.gz": ("load text", lambda: endless("<doc id=1>\n", f"{LINE}\n"), "a <doc> may"),
    "page.xml.gz": ("load text", lambda: endless("<mediawiki><page>", f"{LINE}\n"), "a page may"),
    "long.jsonl": ("retrieve", lambda: asking("why " * 3_000_000, ["a", "b"]), "characters"),
    "wide.jsonl": ("retrieve", lambda: asking("Why?", [f"{n} {LINE}" for n in range(26)]), "8,000"),
    "many.jsonl": ("retrieve", lambda: asking("Why?", list(range(10**6))), "2 to 26 choices"),
}


@pytest.fixture(autouse=True)
def few_threads(monkeypatch):
    """Each thread's stack counts against the cap."""
    for library in ("POLARS_MAX", "OMP_NUM", "OPENBLAS_NUM"):
        monkeypatch.setenv(f"{library}_THREADS", "2")


@pytest.mark.parametrize("name", PAST)
def test_a_file_far_past_a_limit_is_refused(saved, name):
    command, content, message = PAST[name]
    result = run_apart(*command.split(), saved(name, content()), memory=MEMORY)
    assert result.returncode == 1 and name in result.stderr and message in result.stderr
    assert not result.stdout


def test_an_archive_is_refused_before_it_is_unpacked(saved, tmp_path):
    member = tarfile.TarInfo("train.tsv")
    member.size = 4 << 30
    tarred = saved("a.tgz", gzip.compress(member.tobuf()) + endless("", LINE))
    with zipfile.ZipFile(zipped := tmp_path / "a.zip", "w") as archive:
        archive.writestr("train.tsv", "")
        archive.infolist()[0].file_size = 3 << 30
    for path in (tarred, zipped):
        result = run_apart("load", "atomic", path, memory=MEMORY, file_size=1 << 20)
        assert "at most 2 GB" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["paths", "a", "b", "--hops", 5], 2, "1<=x<=4"),
        (["paths", "a", "b", "--max-paths", 1001], 2, "1<=x<=1000"),
        (["search", " ".join(f"w{n}" for n in range(513))], 1, "at most 512 different words"),
        (["cypher", "RETURN " + "(" * 3000 + "1" + ")" * 3000], 1, "at most 50 brackets"),
        (["cypher", "RETURN '" + "\\'" * 40_000], 1, "never closes it"),
        (["cypher"], 1, "at most 100,000 characters"),
        (["load", "triples", "-", "--source", "n" * 201], 1, "1 to 200 printable"),
    ],
    ids=["hops", "paths", "words", "brackets", "quote", "query", "name"],
)
def test_an_argument_past_a_limit_is_refused(whypath, saved, arguments, status, message):
    whypath("load", "text", saved("notes.txt", "Bees hum."))
    assert message in whypath(*arguments, status=status, stdin="RETURN 1\n" * 20_000).stderr


def test_the_largest_question_keeps_every_word_and_choice(whypath, saved):
    choices = [f"{n:02} {'water ' * 24}".strip() for n in range(question.MAX_CHOICES)]
    text = ("what house cat tree " * 400)[: question.MAX_CHARACTERS - sum(map(len, choices))]
    file = saved("q.jsonl", asking(text := text.strip(), choices))
    record = json.loads(whypath("retrieve", file, "--hops", 4, "--max-paths", 1000).stdout)
    assert (record["question"], [choice["text"] for choice in record["choices"]]) == (text, choices)


def test_the_page_states_the_limits_that_the_code_has():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"^\| (.+?) \| ([\d,]+(?: [KMG]B)?)\b", page, re.MULTILINE))
    limits = {
        "Choices": question.MAX_CHOICES,
        "A question with all its choices": question.MAX_CHARACTERS,
        "Facts in a path": paths.MAX_HOPS,
        "Candidate paths": paths.MAX_PATHS,
        "A line of any file": files.MAX_LINE_BYTES,
        "JSON other than JSON Lines": json_files.MAX_DOCUMENT,
        "A Markdown file, a `<doc>` or a wiki page": MAX_DOCUMENT,
        "An archive, unpacked": archives.MAX_UNPACKED_BYTES,
        "A concept's or relation's name": MAX_NAME,
        "A source's name": loading.MAX_SOURCE_NAME,
        "A sentence": MAX_SENTENCE,
        "Different words in a search": MAX_TERMS,
        "Sentences from a search": MAX_HITS,
        "A Cypher query": cypher.MAX_QUERY_CHARACTERS,
        "Open tags and brackets in a wiki page": mediawiki.MAX_OPEN,
        "Nested brackets in Cypher": cypher.MAX_NESTING,
        "An HTTP request": MAX_BODY,
    }
    for name, limit in limits.items():
        number, _, unit = stated[name].replace(",", "").partition(" ")
        assert int(number) << 10 * ["", "KB", "MB", "GB"].index(unit) == limit, name
