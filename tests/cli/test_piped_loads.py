import json
import os


def test_a_load_from_standard_input_needs_a_name(whypath):
    facts = "head,relation,tail\npump,feeds,tank\n"
    assert "--source" in whypath("load", "triples", "-", stdin=facts, status=1).stderr
    whypath("load", "triples", "-", "--source", "plant", stdin=facts)
    [fact] = json.loads(whypath("neighbors", "pump", "--json").stdout)
    assert (fact["tail"], fact["source"]) == ("tank", "plant")


def test_an_error_names_standard_input(whypath):
    result = whypath("load", "conceptnet", "-", stdin="one\ttwo\n", status=1)
    assert "Error: standard input, line 1" in result.stderr


def test_piped_text_cites_no_temporary_file(whypath, printed):
    whypath("load", "text", "-", "--source", "notes", stdin="Bees hum.")
    assert printed("search", "bees")[0]["url"] is None


def test_a_file_whose_name_is_no_text_can_be_listed(whypath, saved, printed):
    whypath("load", "triples", saved(os.fsdecode(b"caf\xe9.csv"), "a,R,b\n"), "--source", "cafe")
    assert printed("stats")["sources"][0]["origin"][0].endswith("caf\\xe9.csv")
