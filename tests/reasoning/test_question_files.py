import gzip
import json

import polars as pl
import pytest

from kgstore.errors import InputError
from reasoning.question_files import read_questions

STEM, CHOICES = "Where do bees live?", ["cave", "hive", "nest"]
LABELLED = [{"label": label, "text": text} for label, text in zip("ABC", CHOICES, strict=True)]
COLUMNS = {"label": ["A", "B", "C"], "text": CHOICES}


def read(tmp_path, content, name="questions.jsonl", labelled=True):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_questions(path, labelled=labelled))


def gist(questions):
    return [(question.text, list(question.choices), question.answer) for question in questions]


@pytest.mark.parametrize(
    "record",
    [
        {"answerKey": "B", "question": {"stem": STEM, "choices": LABELLED}},
        {"answerKey": "B", "question": STEM, "choices": COLUMNS},
        {"answerKey": "B", "question_stem": STEM, "choices": COLUMNS},
        {"answerKey": "2", "question": STEM, "choices": COLUMNS | {"label": ["1", "2", "3"]}},
        {"answer": "Hive", "Question": STEM, "Choices": CHOICES},
        {"answer": "b", "question": STEM, "options": dict(zip("ABC", CHOICES, strict=True))},
    ],
)
def test_json_layouts(tmp_path, record):
    assert gist(read(tmp_path, f"\n{json.dumps(record)}\n\n")) == [(STEM, CHOICES, 1)]


@pytest.mark.parametrize(
    "content",
    [
        f"question,A,B,C,answer\n{STEM},cave,hive,nest,B\n",
        f"\ufeffQuestion;Choice 1;Choice 2;Choice 3;Answer\r\n{STEM};cave;hive;nest;hive\r\n",
        f'My quiz,,\n\nquestion,a,b,c,d,answer\n,,,,,\n"{STEM}", cave,"hive",nest,,(b)\n',
        f"question,ending0,ending1,ending2,label\n{STEM},cave,hive,nest,hive\n",
        f"Question,Option A text,Option B text,Option C text,Answer\n{STEM},cave,hive,nest,B\n",
        f"id\tquestion\toption_a\toption_b\toption_c\tcorrect\n7\t{STEM}\tcave\thive\tnest\tb",
    ],
)
def test_sheets_as_people_save_them(tmp_path, content):
    assert gist(read(tmp_path, content, "quiz.csv")) == [(STEM, CHOICES, 1)]


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2).replace("\n", "\r\n"),
        lambda records: "".join(json.dumps(record, indent=1) + "\n" for record in records),
        lambda records: "[" + "\n,".join(map(json.dumps, records)) + "]",
    ],
    ids=["list", "indented list", "indented records", "leading commas"],
)
def test_json_as_programs_save_it(tmp_path, write):
    records = [{"question": STEM, "choices": CHOICES, "answer": key} for key in "BC"]
    assert [question.answer for question in read(tmp_path, write(records), "q.json")] == [1, 2]


def test_a_fault_in_a_list_names_its_own_line(tmp_path):
    with pytest.raises(InputError, match="line 4: the question is blank"):
        read(tmp_path, f"[\n{line()[:-1]},\n{line()[:-1]},\n{line(question='')}]", "q.json")


def test_parquet_as_the_hub_publishes_it(tmp_path):
    record = {"id": 7, "question": STEM, "choices": COLUMNS, "answerKey": "B"}
    pl.DataFrame([record]).write_parquet(path := tmp_path / "dev.parquet")
    assert gist(read_questions(path, labelled=True)) == [(STEM, CHOICES, 1)]


def test_numeric_choices_stay_as_written(tmp_path):
    content = '{"question": "Which?", "choices": [1.1, 1.10, 1e3], "answer": 1.10}'
    assert gist(read(tmp_path, content)) == [("Which?", ["1.1", "1.10", "1e3"], 1)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "n,question,A,B\n1,Why?,x,y\n", "'n' reads as a choice"),
        ("a.csv", "question,choice 1,choice 2,choice 4\nWhy?,x,y,z\n", "'choice4' reads as a"),
        ("a.csv", "question,A,B,C,answer\nWhy?,x,y,B\n", "line 2: expected 5 columns, but found 4"),
        ("a.csv", "question,A,B\nWhy?,x,y".encode("utf-16-le"), "--encoding"),
        ("a.jsonl", '{"question": "Why?", "choices": ["x", "y", NaN]}', "choice C is blank"),
        ("a.xlsx", b"PK\x03\x04\xff", "save it as CSV"),
    ],
)
def test_no_choice_is_made_up_or_garbled(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name, labelled=False)


def test_social_iqa_finds_its_labels(tmp_path):
    record = {"context": "Sam ran.", "question": "Why?", "answerA": "x", "answerB": "y"}
    content = gzip.compress(f"{json.dumps(record)}\n".encode() * 2)
    (tmp_path / "dev-labels.lst").write_text("2\n1\n")
    expected = [("Sam ran. Why?", ["x", "y"], 1), ("Sam ran. Why?", ["x", "y"], 0)]
    assert gist(read(tmp_path, content, "dev.jsonl.gz")) == expected
    (tmp_path / "dev-labels.lst").write_text("2\n")
    with pytest.raises(InputError, match=r"dev-labels\.lst: it has fewer lines"):
        read(tmp_path, content, "dev.jsonl.gz")


@pytest.mark.parametrize(("keys", "answers"), [("01", [0, 1]), ("13", [0, 2])])
def test_the_whole_file_settles_where_numbers_start(tmp_path, keys, answers):
    rows = "".join(f"{STEM},cave,hive,nest,{key}\n" for key in keys)
    questions = read(tmp_path, f"question,A,B,C,answer\n{rows}", "quiz.csv")
    assert [question.answer for question in questions] == answers


def line(**changes):
    return json.dumps({"question": STEM, "choices": CHOICES, "answer": "B"} | changes) + "\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        (line() + line()[:30], "line 2: this is not JSON"),
        ("[1, 2]", "line 1: expected a question like"),
        (line() + line(choices=["one"]), "line 2: a question needs 2 to 26 choices"),
        (line(choices=list(range(27))), "not 27"),
        (line(choices="ab"), "line 1: expected a question like"),
        (line(choices=["a", " "]), "choice B is blank"),
        (line(question=" "), "line 1: the question is blank"),
        (line(question="x" * 8000), "at most 8,000 characters"),
        (line() + line(answer=None), "line 2: the question has no answer"),
        (line(answer="Z"), "the answer 'Z' is not a choice"),
        (line(answer=1), "number from 0 or as a number from 1"),
        (line().encode() + b'{"question": "caf\xe9"}', "line 2: this is not UTF-8"),
        (gzip.compress(line().encode() * 99)[:-12], "cut short"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(tmp_path, content)
    assert "questions.jsonl" in str(raised.value)


def test_an_unquoted_separator_is_not_read_as_a_choice(tmp_path):
    with pytest.raises(InputError, match="line 2: expected 3 columns, but found 4"):
        read(tmp_path, "question,A,B\nWell, what?,x,y\n", "quiz.csv", labelled=False)


def test_an_unlabelled_question_has_no_answer(tmp_path):
    assert gist(read(tmp_path, line(answer=""), labelled=False)) == [(STEM, CHOICES, None)]
