import bz2
import csv
import gzip
import io
import json
import unicodedata
from collections import Counter

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgstore.errors import InputError
from kgstore.readers.triples import TriplesReader

FACTS = [
    ("007", "works for", "MI6, London", 0.5),
    ("NA", "means", "null", 2.0),
    ("café", "IsA", "place", 1.0),
]
CSV = (
    'head,relation,tail,weight\n007,works for,"MI6, London",0.5\nNA,means,null,2\ncafé,IsA,place,\n'
)
TSV = "007\tworks for\tMI6, London\t0.5\nNA\tmeans\tnull\t2\ncafé\tIsA\tplace\n"
RECORDS = [dict(zip(("Subject", "Predicate", "Object", "score"), f, strict=True)) for f in FACTS]
STATED = "head", "relation", "tail", "weight"
reusing = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


def parquet(records):
    pl.DataFrame(records).write_parquet(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "plain.csv": CSV,
    "excel.csv": "\ufeffsep=,\r\nOur facts,,,\r\n,,,\r\n" + CSV.replace("\n", "\r\n,,,\r\n"),
    "old mac.csv": CSV.replace("\n", "\r"),
    "german.csv": "HEAD; Relation ;Tail;Weight\n" + TSV.replace("\t", ";").replace("0.5", "0,5"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "joined.csv": CSV + CSV,
    "headerless.tsv": TSV,
    "titled.tsv": "Our facts\t\t\n\n" + TSV,
    "headerless.txt": TSV.replace("\t", "|").replace("0.5", "50%"),
    "reordered.csv": pl.DataFrame(RECORDS)
    .select(pl.lit("x").alias("source"), pl.nth(3, 2, 1, 0))
    .write_csv(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.tsv.bz2": bz2.compress(TSV.encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lists.jsonl": "\n".join(map(json.dumps, FACTS)),
    "list.json": json.dumps(RECORDS, indent=2),
    "table.parquet": parquet(RECORDS),
    "table.parquet.gz": gzip.compress(parquet(RECORDS)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_facts(whypath, saved, loaded, printed, name):
    whypath("load", "triples", saved(name, FORMS[name]))
    assert loaded(*STATED) == FACTS
    assert printed("stats")["sources"][0]["name"] == name.partition(".")[0]


@pytest.mark.parametrize(
    "text",
    [
        "0.9\tCats\tplay with\tyarn\n",
        "0,900\tCats\tplay with\tyarn\n",
        "0.900: (Cats; play with; yarn)\n",
        "a.txt\t0\tCats\tplay with\tyarn\t0\t1\t1\t3\t3\t4\t0.9\tCats play .\t"
        "NNS VBP\tcat\tplay\tyarn\n",
        '{"sentences": [{"openie": [{"subject": "Cats", "subjectSpan": [0, 1], '
        '"relation": "play with", "object": "yarn", "confidence": 0.9}]}]}',
    ],
)
def test_stanford_openies_formats(whypath, saved, loaded, printed, text):
    whypath("load", "triples", saved("openie.txt", text), "--extracted")
    assert loaded(*STATED) == [("Cats", "play with", "yarn", 0.9)]
    assert printed("stats")["sources"][0]["kind"] == "extracted"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "Staff\nTeam,Full Name,Role\nops,Ann,leads\n",
            "--head full_name --relation role --tail team",
        ),
        ("who,relation,tail\nAnn,leads,ops\n", "--head who"),
        ("Ann\tops\tleads\n", "--head 1 --relation 3 --tail 2"),
        ("head,tail,relation\nAnn,ops,leads\n", "--head 1 --relation 3 --tail 2"),
        ('{"a": "Ann", "b": "leads", "c": "ops"}', "--head a --relation b --tail c"),
        ("Source,Target,Type,Id,Label,Weight\nAnn,ops,Directed,0,leads,1\n", ""),
        ("source_id,type,target_id\nAnn,leads,ops\n", ""),
    ],
)
def test_columns_are_chosen_by_name_or_number(whypath, saved, loaded, text, options):
    whypath("load", "triples", saved("staff.txt", text), *options.split())
    assert loaded() == [("Ann", "leads", "ops")]


def test_ids_keep_namesakes_apart(whypath, saved, printed):
    text = "head_id,head,relation,tail\n7,Ann,at,lab\n007,Ann,in,Oslo\n7.0,A. Lee,likes,tea\n"
    whypath("load", "triples", saved("people.csv", text))
    assert printed("paths", "lab", "Oslo") == []
    assert [path["concepts"] for path in printed("paths", "lab", "tea")] == [["lab", "Ann", "tea"]]


def test_a_column_beside_its_label_is_the_id(whypath, saved, printed):
    text = "subject,subjectLabel,predicate,object\nQ1,Ann,at,lab\nQ2,Ann,in,Oslo\n"
    whypath("load", "triples", saved("query.csv", text))
    assert printed("paths", "lab", "Oslo") == []


def test_json_numbers_and_quotes_in_tsv_stay_as_written(whypath, saved, loaded):
    numbers = saved("a.jsonl", '{"head": 1.10, "relation": "R", "tail": 12345678901234567890123}')
    quotes = saved("b.tsv", '"Weird Al" Y\tR\tx\n"open\tR\ty\nz\tR\t12"\n')
    whypath("load", "triples", numbers, quotes)
    assert [(head, tail) for head, _, tail in loaded()] == [
        ('"Weird Al" Y', "x"),
        ('"open', "y"),
        ("1.10", "12345678901234567890123"),
        ("z", '12"'),
    ]


@pytest.mark.parametrize(
    ("weights", "options", "expected"),
    [
        (["1,234", "0,5"], [], [1.234, 0.5]),
        (["1,234", "0.5"], [], [1234, 0.5]),
        (["1,234", "1.250,5"], ["--decimal-comma"], [1.234, 1250.5]),
        (["1.234", "1e-3", "0", "-2"], [], [1.234, 0.001]),
    ],
)
def test_weights_as_people_write_them(whypath, saved, loaded, weights, options, expected):
    text = "".join(f"{number};R;x;{weight}\n" for number, weight in enumerate(weights, 2))
    whypath("load", "triples", saved("w.csv", text), *options)
    assert [weight for _, weight in loaded("head", "weight")] == expected


BAD = {
    "short.csv": (CSV + "a,b\n", "line 5: expected head, relation and tail, but found 2 columns"),
    "long.csv": (CSV + "a,R,b,1,c\n", "line 5: found 5 columns, not 4"),
    "blank.csv": (CSV + "a,,b\n", "line 5: the relation is blank"),
    "quote.csv": (CSV + 'a,R,"b\n', "line 5: cannot split the row"),
    "weight.csv": (CSV + "a,R,b,nan\n", "line 5: the weight 'nan' is no number"),
    "grouped.csv": ("a;R;b;1,234\n", "line 1: the weight 1,234 is ambiguous"),
    "mixed.csv": ("a;R;b;0,5\nc;R;d;0.5\n", "line 2: the weight 0.5 has a decimal point"),
    "header.csv": ("source,target,weight\na,b,1\n", "line 1: no column holds the relation"),
    "unknown.csv": ("who,does,what,when\na,b,c,d\n", "Name or number it with --head"),
    "twice.csv": ("head,relation,tail,tail\na,b,c,d\n", "two columns are called 'tail'"),
    "huge.csv": (CSV + "a,R," + "b" * 2001, "line 5: the tail has over 2,000 bytes"),
    "latin.csv": (CSV.encode("cp1252"), "line 4: this is not UTF-8 text"),
    "broken.jsonl": ('["a", "R", "b"]\n{"head": \n', "line 2: this is not JSON"),
    "listed.json": ('[\n["a", "R", "b"],\n["a", "", "b"]\n]', "line 3: the relation is blank"),
    "gap.jsonl": ('{"head": NaN, "relation": "R", "tail": "b"}', "the head is blank"),
    "nul.jsonl": ('["a", "R", "b\\u0000"]', "the tail holds a NUL"),
    "nested.jsonl": ('{"head": "a", "relation": "R", "tail": ["b"]}', "the tail must be text"),
    "half.jsonl": ('["a", "R", "\\ud800"]', "half a character"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "cut.parquet": (parquet(RECORDS)[:-9], "not a Parquet table"),
    "book.xlsx": ("", "as CSV"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_and_nothing_is_loaded(whypath, saved, loaded, name):
    content, message = BAD[name]
    error = whypath(
        "load", "triples", saved("good.csv", CSV), saved(name, content), status=1
    ).stderr
    assert name in error and message in error and "Nothing was loaded" in error
    assert loaded() == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_option(whypath, saved, loaded, encoding):
    file = saved("facts.csv", CSV.encode(encoding))
    assert "--encoding" in whypath("load", "triples", file, status=1).stderr
    assert "not ascii" in whypath("load", "triples", file, "--encoding", "ascii", status=1).stderr
    assert "unknown" in whypath("load", "triples", file, "--encoding", "hex", status=2).stderr
    whypath("load", "triples", file, "--encoding", encoding)
    assert loaded(*STATED) == FACTS


def test_a_file_that_only_shares_a_stem_replaces_nothing(store, whypath, saved, loaded):
    whypath("load", "triples", saved("a/facts.csv", "a,R,b\n"))
    assert "in place of" in whypath("load", "triples", saved("a/facts.csv", "a,R,c\n")).stdout
    other = saved("b/facts.tsv", "x\tR\ty\n")
    assert "--source facts" in whypath("load", "triples", other, status=1).stderr
    assert loaded() == [("a", "R", "c")]
    whypath("load", "triples", other, "--source", "facts")
    assert loaded() == [("x", "R", "y")]
    assert "loaded sources are: facts" in whypath("unload", "fact", status=1).stderr
    assert "1 facts" in whypath("unload", "facts").stdout
    assert loaded() == []


names = (
    st.text("aZ0é\"',;|=\\ ", min_size=1, max_size=6)
    .map(lambda t: " ".join(t.split()))
    .filter(bool)
)


@reusing
@given(st.lists(st.tuples(names, names, names), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_writes_is_read_back(saved, facts, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([STATED[:3], *facts])
    tables = TriplesReader()(saved("facts.csv", text.getvalue()), Counter())
    assert pl.concat(tables).rows() == facts


pieces = [
    "head",
    "relation",
    "tail",
    "weight",
    "0.5",
    "1,5",
    "a",
    "\\ud800",
    "null",
    *'\t,;"\n\r\0[]{}:_',
]


@reusing
@given(
    st.lists(st.sampled_from(pieces), max_size=30).map("".join), st.sampled_from(["csv", "json"])
)
def test_any_text_gives_whole_facts_or_a_message(saved, text, suffix):
    try:
        tables = list(TriplesReader()(path := saved(f"facts.{suffix}", text), Counter()))
    except InputError as error:
        assert str(error).startswith(f"{path}, line ")
    else:
        assert all(all(row) for table in tables for row in table.select(STATED[:3]).rows())


@reusing
@given(
    rows=st.lists(
        st.lists(
            st.sampled_from(["a", " B ", "", "head", "relation", "tail", "\x1f", '"c,\nd"']),
            min_size=2,
            max_size=4,
        )
        | st.just(["a", "r", "b"])
        | st.just(["Head", "relation", "tail"])
    )
)
def test_plain_lines_are_read_as_quoted_ones_are(saved, monkeypatch, rows):
    def outcome(first):
        file = saved("facts.csv", "\n".join(["head,relation,tail", first, *map(",".join, rows)]))
        try:
            return pl.concat(TriplesReader()(file, Counter()), how="diagonal").to_dicts()
        except InputError as error:
            return str(error)

    monkeypatch.setattr("kgstore.readers.triples.BATCH_ROWS", 2)
    plain, quoted = outcome("x,r,y"), outcome('"x",r,y')
    assert plain == quoted or (isinstance(plain, str) and isinstance(quoted, str))
