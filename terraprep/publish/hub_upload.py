"""Putting shards and small files on the Hugging Face Hub, in one commit."""

from collections.abc import Container, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from logging import ERROR
from pathlib import Path

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    get_session,
    get_token,
    logging,
)
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import hf_raise_for_status  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

from terraprep.dataset.files import CARD, HUB_INFO
from terraprep.dataset.opening import Dataset
from terraprep.errors import TerraprepError
from terraprep.parallel import OnProgress
from terraprep.publish.hub_files import LICENCE, hub_files, licence_notes
from terraprep.publish.privacy import without_secrets
from terraprep.publish.release import Release, refuse_unintended_public, total_bytes
from terraprep.publish.service import Service
from terraprep.publish.shards import SHARD_PATH, Shard, pack
from terraprep.publish.staging import scratch
from terraprep.wording import in_brief

_LOGIN = "Run `hf auth login`, or set HF_TOKEN to a token with write access."
_FREE_PRIVATE_BYTES = 100 * 10**9
_STUB_CARD_BYTES = 100  # The Hub's form writes a card that holds only the licence.


@dataclass(frozen=True, slots=True)
class _Repo:
    commit: str | None
    private: bool
    sizes: dict[str, int]


class HubUpload:
    """An upload to the Hub. Making one checks for a token, but sends nothing."""

    def __init__(self) -> None:
        token = get_token()
        if not token:
            raise TerraprepError(f"You are not logged in to Hugging Face. {_LOGIN}")
        self._api = HfApi(token=token)
        self._service = Service("Hugging Face", _LOGIN, [token])

    def send(
        self,
        dataset: Release,
        shards: Sequence[Shard],
        owner: str | None,
        name: str,
        public: bool,
        terms: bytes | None,
        on_progress: OnProgress,
    ) -> tuple[str, list[str]]:
        """Uploads the dataset, and returns the repository's id and notes for the user."""
        with _quiet_client(), self._service.explained(f"{owner}/{name}" if owner else name):
            owner, is_free = self._checked_owner(dataset, owner, public)
            repo = f"{owner}/{name}"
            files = hub_files(dataset, repo, terms)
            paths = {*files, *(shard.path for shard in shards)}
            self._service.retrying(lambda: self._validate(files[CARD]))
            # One shard is packed while the one before it goes up.
            with scratch(2 * max(shard.size_bytes for shard in shards)) as folder:
                existing = self._service.retrying(lambda: self._open_or_create(repo, public))
                if terms is None and LICENCE in existing.sizes:
                    files.pop(LICENCE, None)  # The placeholder must not replace real terms.
                _check_destination(repo, existing, files, public)
                additions = []
                with closing(pack(dataset, shards, folder, 1, on_progress)) as packed:
                    for shard in packed:
                        additions.append(self._preupload(repo, shard.path, folder / shard.path))
                        if additions[-1].path_or_fileobj == b"":  # The server has it now.
                            (folder / shard.path).unlink()
                additions += (self._preupload(repo, *file) for file in files.items())
                stale = [p for p in existing.sizes if SHARD_PATH.fullmatch(p) and p not in paths]
                self._service.retrying(
                    lambda: self._api.create_commit(
                        repo,
                        [*additions, *map(CommitOperationDelete, stale)],
                        commit_message=f"Publish {dataset.info.images:,} images with terraprep",
                        repo_type="dataset",
                        parent_commit=existing.commit,
                    )
                )
            others = sorted(existing.sizes.keys() - {*paths, *stale, ".gitattributes"})
            notes = [self._settle_visibility(repo, existing.private, public, others)]
            if is_free and (not public or (existing.private and others)):
                notes.append("On a free account, the Hub's viewer works only for public datasets.")
            return repo, notes + licence_notes(dataset, terms, existing.sizes.get(LICENCE))

    def _checked_owner(self, dataset: Dataset, owner: str | None, public: bool) -> tuple[str, bool]:
        """Returns the repository's owner, and whether that is known to be a free account."""
        account = self._service.retrying(self._api.whoami)
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise TerraprepError(f"Your Hugging Face token can only read. {_LOGIN}")
        owner = owner or str(account["name"])
        is_free = owner == account["name"] and account.get("isPro") is False
        if is_free and not public and total_bytes(dataset) > _FREE_PRIVATE_BYTES:
            raise TerraprepError(
                f"The dataset has {total_bytes(dataset) / 1e9:.0f} GB, and a free account holds "
                "100 GB in private. Pass --public, or crop again with --size."
            )
        return owner, is_free

    def _validate(self, card: bytes) -> None:
        """Has the Hub check the card, which the client does only after all shards have gone."""
        reply = get_session().post(
            f"{self._api.endpoint}/api/validate-yaml",
            json={"content": card.decode(), "repoType": "dataset"},
            headers={"Authorization": f"Bearer {self._api.token}"},
        )
        if reply.status_code == 400:
            said = without_secrets(reply.text, self._service.secrets)[:500]
            raise TerraprepError(
                f"Hugging Face refuses the dataset's card, so nothing was sent. It said: {said}\n"
                "Try another --licence, or a newer terraprep."
            )
        hf_raise_for_status(reply)

    def _open_or_create(self, repo: str, public: bool) -> _Repo:
        try:
            info = self._api.dataset_info(repo)
        except RepositoryNotFoundError:
            # `exist_ok` would swallow a 403 and ignore `private`.
            self._api.create_repo(repo, repo_type="dataset", private=not public)
            info = self._api.dataset_info(repo)
        tree = self._api.list_repo_tree(
            repo, recursive=True, revision=info.sha, repo_type="dataset"
        )
        sizes = {entry.path: entry.size for entry in tree if isinstance(entry, RepoFile)}
        return _Repo(info.sha, bool(info.private), sizes)

    def _preupload(self, repo: str, path: str, content: Path | bytes) -> CommitOperationAdd:
        """Uploads one file unless the server has it, which resumes an interrupted upload."""
        addition = CommitOperationAdd(path, content)
        # The repository's own .gitignore would drop a file from the commit without an error.
        self._service.retrying(
            lambda: self._api.preupload_lfs_files(
                repo, [addition], repo_type="dataset", gitignore_content="#"
            )
        )
        return addition

    def _settle_visibility(self, repo: str, private: bool, public: bool, others: list[str]) -> str:
        if not public:
            return "It is private."
        if private and others:
            return (
                f"It is still private, because it also holds {in_brief(others)}. Make it public in "
                "its settings if those may be seen too."
            )
        if private:
            self._service.retrying(
                lambda: self._api.update_repo_settings(repo, private=False, repo_type="dataset")
            )
        return "It is public."


def _check_destination(repo: str, existing: _Repo, files: Container[str], public: bool) -> None:
    refuse_unintended_public(repo, existing.private, public)
    theirs = [
        path
        for path, size in sorted(existing.sizes.items())
        if (path in files or SHARD_PATH.fullmatch(path))
        and not (path == CARD and size < _STUB_CARD_BYTES)
    ]
    if theirs and HUB_INFO not in existing.sizes:
        raise TerraprepError(
            f"{repo} was not published by terraprep, and this would replace its "
            f"{in_brief(theirs)}. Delete those, or choose another --repo."
        )


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Silences the client, whose warnings quote signed URLs and whose bars would cross ours."""
    verbosity, had_bars = logging.get_verbosity(), not are_progress_bars_disabled()
    logging.set_verbosity(ERROR)
    disable_progress_bars()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            enable_progress_bars()
