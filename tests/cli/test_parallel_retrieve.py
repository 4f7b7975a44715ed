import json

from retrieval import bulk_retrieval


def test_two_processes_print_what_one_does(whypath, tmp_path, monkeypatch):
    things = ["milk", "dog", "rain", "book", "bee"]
    records = (
        {"id": n, "question": f"Where is {things[n % 5]} number {n}?", "choices": ["house", "sky"]}
        for n in range(150)
    )
    file = tmp_path / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, records)))
    alone = whypath("retrieve", file)
    monkeypatch.setattr(bulk_retrieval, "CORES", 2)
    monkeypatch.setattr(bulk_retrieval, "WORTH_A_PROCESS", 50)
    assert '"facts"' in alone.stdout
    assert whypath("retrieve", file).stdout == alone.stdout
