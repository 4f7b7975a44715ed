"""Files as people have them, to sentences."""

import bz2
import gzip
import json
import textwrap
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgstore.errors import InputError
from retrieval.corpora.plain import paragraphs
from retrieval.corpora.reading import read_sentences, text_files

SENTENCES = ["Dr. Núñez keeps bees.", "A hive is made of wood & wax.", "Bees do not eat meat."]
PROSE = " ".join(SENTENCES)
DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
<siteinfo><base>https://wiki.example/wiki/Main_Page</base></siteinfo>
<page><title>Bees</title><ns>0</ns><redirect title="Honey bee"/>
<revision><text>#REDIRECT [[Honey bee]]</text></revision></page>
<page><title>Talk:Honey bee</title><ns>1</ns><revision><text>I like it.</text></revision></page>
<page><title>Honey bee</title><ns>0</ns><revision><text>An older revision.</text></revision>
<revision><text>{{Infobox|name=a bee}}[[File:Bee.jpg|thumb|A bee at [[work]].]]
'''Dr. Núñez''' ({{IPA|x}}) keeps [[Bee|bees]].&lt;ref&gt;A long book.&lt;/ref&gt;
== The hive ==
{| class="wikitable"
| a cell with words || ''another cell
|}
* A hive is made of [[wood]] &amp;amp; wax. &lt;!-- a remark --&gt;
Bees do not eat meat.
[[Category:Social insects]]
== References ==
* Some other book.</text></revision></page>
</mediawiki>
"""
ESCAPED = PROSE.replace("&", "&amp;")
ARTICLE = "https://wiki.example/wiki?curid=7"
FORMS = {
    "wrapped.txt": textwrap.fill(PROSE, 28),
    "lines.txt": "\n".join(SENTENCES),
    "windows.TXT": "\ufeff" + "\r\n\r\n".join(SENTENCES) + "\r\n",
    "decomposed.txt": unicodedata.normalize("NFD", PROSE),
    "list.txt": "".join(f"{n}. {text}\n" for n, text in enumerate(SENTENCES, 1)),
    "quoted.txt": "".join(f'"{text}"\n' for text in SENTENCES),
    "notes.md": "---\ntags: a b\n---\n# On bees\nDr. **Núñez** keeps\n[bees](http://x).\n\n"
    "```\nnot a sentence\n```\n\n| a b | c d |\n|-|-|\n| e f | g h |\n\n"
    "- A hive is made of ~~steel~~ wood &amp; wax.\n- Bees do not eat `meat`.\n",
    "records.jsonl": "\n\n".join(json.dumps({"Text": text}) for text in SENTENCES),
    "list.json": json.dumps([{"text": text} for text in SENTENCES], indent=2),
    "linked.txt": "[[Hives]]\n\n" + PROSE,
    "wiki_00": json.dumps({"url": ARTICLE, "title": "Bee", "text": ESCAPED}),
    "wiki_01": f'<doc id="7" url="{ARTICLE}" title="Honey bee">\nHoney bee\n\n{ESCAPED}\n</doc>\n',
    "dump.xml": DUMP,
    "declared.xml": f'<?xml version="1.0"?>\n{DUMP}',
}


def read(folder, name, content, dropped=None):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_sentences(path, "file:///notes", Counter() if dropped is None else dropped))


@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
)
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_sentences(tmp_path, name, suffix, pack):
    sentences = read(tmp_path, name + suffix, pack(FORMS[name].encode()))
    assert [sentence.text for sentence in sentences] == SENTENCES


@pytest.mark.parametrize(
    ("name", "title", "url"),
    [
        ("lines.txt", "lines", "file:///notes"),
        ("notes.md", "On bees", "file:///notes"),
        ("wiki_00", "Bee", ARTICLE),
        ("wiki_01", "Honey bee", ARTICLE),
        ("dump.xml", "Honey bee", "https://wiki.example/wiki/Honey_bee"),
    ],
)
def test_sentences_keep_their_title_and_address(tmp_path, name, title, url):
    assert {sentence[1:] for sentence in read(tmp_path, name, FORMS[name])} == {(title, url)}


def test_what_is_left_out_is_counted(tmp_path):
    dropped = Counter()
    read(tmp_path, "dump.xml", DUMP, dropped)
    read(tmp_path, "long.txt", f"Bees\n\n{'and so on ' * 200}\n", dropped)
    read(tmp_path, "notes.md", FORMS["notes.md"], dropped)
    assert dropped == {
        "a table": 1,
        "a block of code": 1,
        "a redirect": 1,
        "a page that is not an article": 1,
        "a word on its own": 1,
        "a sentence of more than 1,000 characters": 1,
    }


@pytest.mark.parametrize(
    "lines",
    [
        ["a bee has wings", "a worm has none", "wasps sting"],
        ["Hive notes", "Bees make honey."],
        ["Bees make honey in the summer and store it for the winter", "The queen lays eggs."],
    ],
)
def test_lines_that_the_writer_broke_stay_apart(lines):
    assert list(paragraphs(lines)) == lines


@given(st.lists(st.lists(st.sampled_from(["The", "bee", "of", "Rome,", "eats.", "x"]), max_size=9)))
def test_rejoining_lines_loses_no_word(lines):
    found = paragraphs(" ".join(words) for words in lines)
    assert " ".join(found).split() == [word for words in lines for word in words]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"Fine here.\nCaf\xe9 au lait.\n", "line 2: this is not UTF-8"),
        ("a.txt", "Bees fly.".encode("utf-16-le"), "line 1: this is not UTF-8"),
        ("a.jsonl", '{"text": "Bees fly."}\n{"text": \n', "line 2: this is not JSON"),
        ("a.jsonl", '{"words": "Bees fly."}\n', 'line 1: expected an object whose "text"'),
        ("a.xml", DUMP[:400], "the XML is cut short"),
        ("a.xml", "<rss><item/></rss>", "not a MediaWiki dump"),
        ("wiki_00", '\n<doc id="1" title="Bee">\nBees fly.\n', "line 2: this <doc> never ends"),
        ("a.txt.gz", gzip.compress(PROSE.encode())[:-12], "cut short or damaged"),
        ("a.pdf", "%PDF-1.7", "cannot read .pdf files"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path, name, content)
    assert str(tmp_path / name) in str(refusal.value)


def test_a_folder_gives_its_text_files_in_order(tmp_path):
    for name in ("b.md", "a/wiki_00.bz2", "photo.png", ".git/config", "c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    dropped = Counter()
    assert [path.name for path in text_files(tmp_path, dropped)] == ["wiki_00.bz2", "b.md", "c.txt"]
    assert dropped == {"a .png file": 1}


@pytest.mark.parametrize("mark", ["<ref>", '<br a="', "{{a|", "[[a|", "[http://a ", "{|\n", "<!--"])
def test_a_wiki_page_of_unclosed_marks_is_counted_and_left_out(tmp_path, mark):
    closed = "Bees hum.<br><ref name=a/><REF>{{a|[[b]] [http://c d]|}}</ref><!-- -->\n{|\n|}\n"
    page = "<page><revision><text><![CDATA[{}]]></text></revision></page>"
    file, dropped = tmp_path / "dump.xml", Counter()
    file.write_text(
        f"<mediawiki>{page.format(mark * 20_000)}{page.format(closed * 600)}</mediawiki>"
    )
    assert [sentence.text for sentence in read_sentences(file, None, dropped)] == 600 * [
        "Bees hum."
    ]
    assert dropped == {"a page with more than 500 unclosed tags or brackets": 1}
