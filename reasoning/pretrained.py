"""Finding a pretrained encoder's files, in a folder or on the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import RemoteEntryNotFoundError

from kgstore.errors import NO_ROOM, ModelError, remedy_for
from kgstore.progress import log

FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Pretrained:
    """A BERT or RoBERTa encoder: a name on the hub with its revision, or a folder."""

    name: str
    revision: str | None = None

    def folder(self) -> Path:
        """The folder that holds the encoder's files, which are downloaded on first use."""
        local = Path(self.name)
        if self._is_folder:
            if not local.is_dir():
                raise ModelError(f"The encoder folder {local} is gone. Put it back there.")
            if missing := [file for file in FILES if not (local / file).is_file()]:
                raise ModelError(f"The encoder folder {local} lacks {', '.join(missing)}.")
            return local
        try:
            found = [try_to_load_from_cache(self.name, f, revision=self.revision) for f in FILES]
            if all(isinstance(path, str) for path in found):
                return Path(str(found[0])).parent
            return self._download()
        except Exception as error:  # The hub's errors share no root with its HTTP client's.
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"Could not download the encoder {self.name}: {cause}\n{_remedy(error)}"
            ) from error

    def pinned(self) -> "Pretrained":
        """The same encoder, named so that it is found unchanged later and from any folder."""
        if self._is_folder:
            return Pretrained(str(self.folder().resolve()))
        return Pretrained(self.name, self.folder().name)

    def damaged(self, cause: object) -> ModelError:
        """The error for files that are there but cannot be used."""
        remedy = "Restore it from a backup."
        if not self._is_folder:  # Deleting the cache's links would only bring the same bytes back.
            files, revision = " ".join(FILES), self.revision or "main"
            remedy = f"Run: hf download {self.name} {files} --revision {revision} --force-download"
        return ModelError(f"The encoder in {self.folder()} is damaged ({cause}). {remedy}")

    @property
    def _is_folder(self) -> bool:
        """A pinned revision is never taken from a folder that happens to have the name."""
        path = Path(self.name)
        return self.revision is None and (path.is_absolute() or path.is_dir())

    def _download(self) -> Path:
        urls = (hf_hub_url(self.name, file, revision=self.revision) for file in FILES)
        megabytes = sum(get_hf_file_metadata(url).size or 0 for url in urls) / 1e6
        log.info("Downloading %s (%s MB). This happens once.", self.name, f"{megabytes:,.0f}")
        paths = [hf_hub_download(self.name, file, revision=self.revision) for file in FILES]
        return Path(paths[0]).parent


def _remedy(error: Exception) -> str:
    if isinstance(error, RemoteEntryNotFoundError):
        return f"Choose an encoder that has {', '.join(FILES)}."
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return f"{remedy_for(error)} HF_HOME chooses another place."
    return (
        "Check the name and your connection to huggingface.co. For an offline machine, copy the "
        "Hugging Face cache from another one and set HF_HOME."
    )


ROBERTA_LARGE = Pretrained("FacebookAI/roberta-large", "722cf37b1afa9454edce342e7895e588b6ff1d59")
MINILM = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
