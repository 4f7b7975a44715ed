import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from cli.main import main
from kgstore.connecting import open_graph_store
from kgstore.servers import Servers

PROVIDED = ("server", "parser", "browser")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and never sees the user's servers."""
    for name in list(os.environ):
        if name.startswith("WHYPATH_") and not name.startswith("WHYPATH_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WHYPATH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def whypath():
    """Run a command, and check its exit status. An unexpected exception fails the test."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def printed(whypath):
    """What a command prints with --json."""
    return lambda *arguments: json.loads(whypath(*arguments, "--json").stdout)


@pytest.fixture
def loaded(home):
    """Chosen columns of all the loaded facts, sorted."""

    def rows(*columns):
        store = open_graph_store(home, Servers.from_environment())
        columns = columns or ("head", "relation", "tail")
        tables = map(store.facts, store.manifest().sources)
        return sorted(row for facts in tables for row in facts.select(columns).rows())

    return rows


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.encoders import write_encoder

    folder = tmp_path_factory.mktemp("encoder")
    write_encoder(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_encoder):
    """The folder of a whole model with random weights, for tests that need no good answers."""
    import torch

    from reasoning.description import Description
    from reasoning.model import Model
    from reasoning.pretrained import Pretrained

    encoder = Pretrained(str(tiny_encoder))
    torch.manual_seed(0)
    model = Model(Description(text_encoder=encoder, name_encoder=encoder), torch.device("cpu"))
    for parameter in model.text.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    folder = tmp_path_factory.mktemp("model")
    model.save(folder)
    return folder


def _without_skips(report, provided=False):
    """CI provides every extra, server, parser and browser, so there a skip hides a broken setup."""
    provided = provided or "could not import" in str(report.longrepr)
    if report.skipped and provided and os.environ.get("WHYPATH_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"This test may not skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return _without_skips(report, any(map(item.get_closest_marker, PROVIDED)))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))
