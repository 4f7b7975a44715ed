"""The manual's commands are accepted and work, and its links lead somewhere."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from cli.main import main
from tests.graphs import conceptnet_dump, tsv
from tests.parsing import needs_parser

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
# The rest need a server, the network or a long training, and have tests of their own.
RUNNABLE = re.compile(
    r"whypath (ask|answer|retrieve|evaluate|counter|stats|neighbors|paths|unload|doctor|cypher"
    r"|export|search|load (conceptnet|atomic|triples|text))\b(?!.*(://|--model|--ray))"
)
FACTS = [("guitar", "UsedFor", "music"), ("bee", "CapableOf", "honey"), ("cow", "HasA", "milk")]
QUESTIONS = [
    {"question": "What do bees make?", "choices": ["honey", "milk"], "answer": "A"},
    {"question": "What is a guitar for?", "choices": ["milk", "music"], "answer": "B"},
]
STAND_INS = {
    ".jsonl": "\n".join(map(json.dumps, QUESTIONS * 10)),
    ".csv": tsv([("pump 12", "feeds", "tank B")]),
    ".cypher": "RETURN 1;",
}


def commands(group=main, words=()):
    """Each command and group, by the words that call it."""
    yield words, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*words, name))


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def script(page):
    return "".join(blocks(page, "sh|text")).replace("\\\n", " ").splitlines()


def calls(lines):
    """The arguments of each `whypath` in some lines of shell."""
    for line in lines:
        for call in re.findall(r"(?:^\s*|\| |bin/)whypath ((?:'.*?'|\".*?\"|[^|<>&#])*)", line):
            yield shlex.split(call)


EXAMPLES = {page: list(calls(script(page))) for page in PAGES} | {
    "--help": [call for _, command in commands() for call in calls(command.help.splitlines())]
}


@pytest.mark.parametrize("page", [page for page in EXAMPLES if EXAMPLES[page]])
def test_every_example_is_accepted(whypath, monkeypatch, page):
    for _, command in commands():
        monkeypatch.setattr(command, "callback", None)
    for arguments in EXAMPLES[page]:
        whypath(*arguments)


@pytest.mark.parametrize(
    "page",
    [
        *("README.md", "docs/api.md", "docs/cypher.md", "docs/evaluation.md", "docs/knowledge.md"),
        *("docs/reports.md", "docs/servers.md", "docs/subgraphs.md"),
        pytest.param("docs/text.md", marks=needs_parser),
    ],
)
def test_a_pages_commands_and_python_run(whypath, saved, tiny_model, tmp_path, monkeypatch, page):
    """Small files stand in for the user's own and the publishers', and a tiny model for ours."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("reasoning.description.SHIPPED", tiny_model)
    releases = {"conceptnet": conceptnet_dump(FACTS), "atomic": "guitar\tObjectUse\tmake music\n"}
    for name, content in releases.items():
        monkeypatch.setattr(f"kgstore.readers.{name}.RELEASE", str(saved(f"{name}.csv", content)))
    whypath("load", "conceptnet")
    for line in script(page):
        if line.startswith("echo "):
            subprocess.run(line, shell=True, check=True)
        elif RUNNABLE.match(line):
            for word in map(Path, shlex.split(line, comments=True)):
                if word.suffix in STAND_INS and not word.exists():
                    saved(word, STAND_INS[word.suffix])
            piped = re.search(r" < (\S+)", line)
            whypath(*next(calls([line])), stdin=piped and Path(piped[1]).read_text())
    for block in blocks(page, "python"):
        exec(block, {})


def test_every_command_is_listed_and_every_option_that_a_page_names_exists():
    listed = set(re.findall(r"[\w-]+", " ".join(re.findall("`(.*?)`", PAGES["docs/commands.md"]))))
    assert [words for words, _ in commands() if not listed.issuperset(words)] == []
    options = {"--help"} | {
        flag
        for _, command in commands()
        for option in command.params
        if isinstance(option, click.Option)
        for flag in (*option.opts, *option.secondary_opts)
    }
    # The benchmarks' scripts have options of their own.
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/**/*.py"))
    named = {flag for text in PAGES.values() for flag in re.findall(r"`(--[\w-]+)", text)}
    assert {flag for flag in named - options if flag not in sources} == set()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / (target or Path(page).name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
