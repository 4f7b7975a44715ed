"""Finding an encoder's files, when they are not where or what they should be."""

import pytest
from huggingface_hub import constants

from kgstore.errors import ModelError
from reasoning.pretrained import FILES, Pretrained
from tests.web_server import answering

REVISION = "0" * 40


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Point the hub's client at an address, with an empty cache."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    template = "/{repo_id}/resolve/{revision}/{filename}"
    return lambda at: monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", at + template)


def test_an_encoder_without_safetensors_is_not_blamed_on_the_connection(hub):
    with answering(404, X_Error_Code="EntryNotFound") as address:
        hub(address)
        with pytest.raises(ModelError, match=r"Choose an encoder that has .*model\.safetensors"):
            Pretrained("some/encoder").folder()


def test_a_folder_never_stands_in_for_a_pinned_revision(hub, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in FILES:
        saved(f"some/encoder/{file}", "")
        cached = saved(f"hub/models--some--encoder/snapshots/{REVISION}/{file}", "").parent
    assert Pretrained("some/encoder").folder().resolve() == tmp_path / "some/encoder"
    assert Pretrained("some/encoder", REVISION).folder() == cached
    assert "--force-download" in str(Pretrained("some/encoder", REVISION).damaged("cut short"))


def test_a_moved_encoder_is_not_sought_on_the_hub(tmp_path):
    with pytest.raises(ModelError, match="is gone"):
        Pretrained(str(tmp_path / "moved")).folder()
