"""Creating a Kaggle dataset or a version of it, and waiting until Kaggle has processed it."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from terraprep.errors import TerraprepError
from terraprep.publish.privacy import without_secrets
from terraprep.publish.service import Service, status_of

_LOGIN = "Set KAGGLE_API_TOKEN, or run `kaggle auth login`."
_LONGEST_WAIT_S = 6 * 3600
_LONGEST_POLL_S = 30


def require_client() -> None:
    if find_spec("kaggle") is None:
        raise TerraprepError(
            'Publishing to Kaggle needs its client. In the repository, run: pip install ".[kaggle]"'
        )


class KaggleUpload:
    """An upload to Kaggle. Making one logs in and looks at the destination, but sends nothing."""

    def __init__(self, owner: str | None, slug: str) -> None:
        self._service = Service("Kaggle", _LOGIN)
        self._service.secrets += (os.environ.get(n) for n in ("KAGGLE_API_TOKEN", "KAGGLE_KEY"))
        with self._calling(slug):
            self._api = self._log_in()
        self.repo = f"{owner or self._api.get_config_value('username')}/{slug}"
        with self._calling(self.repo):
            self.existing = self._details() if self._status() else None

    def send(self, folder: Path, public: bool, notes: str) -> None:
        """Uploads a folder of plain files. By default the client silently skips subfolders."""

        def create() -> Any:
            if self.existing:
                return self._api.dataset_create_version(str(folder), notes, quiet=True)
            return self._api.dataset_create_new(str(folder), public=public, quiet=True)

        with self._calling(self.repo):
            reply = self._service.retrying(create)
        if reply.error or reply.status.lower() != "ok":
            reason = without_secrets(reply.error or reply.status, self._service.secrets)
            raise TerraprepError(f"Kaggle refused {self.repo}: {reason}")

    def wait(self) -> None:
        """Waits until Kaggle has processed the upload, and raises if that fails."""
        deadline, pause_s = time.monotonic() + _LONGEST_WAIT_S, 1.0
        earlier_version = self.existing.current_version_number if self.existing else 0
        while time.monotonic() < deadline:
            time.sleep(pause_s)
            pause_s = min(1.5 * pause_s, _LONGEST_POLL_S)
            with self._calling(self.repo):
                status = self._status()
                # Until the new version shows, "ready" may be the old one's.
                if status == "ready" and (
                    not earlier_version or self._details().current_version_number > earlier_version
                ):
                    return
            if status in ("failed", "deleted"):
                raise TerraprepError(
                    f"Kaggle got the files of {self.repo}, but says that processing them {status}. "
                    "Its page on kaggle.com may say why; then publish again."
                )
        raise TerraprepError(
            f"Kaggle is still processing {self.repo}. See: kaggle datasets status {self.repo}"
        )

    def _log_in(self) -> Any:
        # Either variable makes the client print every request, with its token.
        hidden = {n: os.environ.pop(n) for n in ("VERBOSE", "VERBOSE_OUTPUT") if n in os.environ}
        try:
            import kaggle  # Late, because importing it logs in.
        finally:
            os.environ.update(hidden)
        api = kaggle.api
        api.args = [argument for argument in api.args if argument != "--verbose"]
        if not api.get_config_value("username"):
            try:
                self._service.retrying(api.authenticate)  # The import hides why it failed.
            except SystemExit:
                raise TerraprepError(
                    f"Kaggle has no valid credentials of yours. {_LOGIN}"
                ) from None
        self._service.secrets += map(api.get_config_value, ("token", "key"))
        return api

    def _status(self) -> str | None:
        """Returns the status, or None if there is no such dataset. Other errors are raised."""
        try:
            return str(self._service.retrying(lambda: self._api.dataset_status(self.repo)))
        except OSError as error:  # From requests. The client takes any error for "absent".
            if status_of(error) in (403, 404):
                return None
            raise

    def _details(self) -> Any:
        from kagglesdk.datasets.types.dataset_api_service import ApiGetDatasetRequest

        request = ApiGetDatasetRequest()
        request.owner_slug, request.dataset_slug = self.repo.split("/")
        with self._api.build_kaggle_client() as client:
            datasets = client.datasets.dataset_api_client
            return self._service.retrying(lambda: datasets.get_dataset(request))

    @contextmanager
    def _calling(self, repo: str) -> Iterator[None]:
        """Explains failures, and hides the client's output, which has signed URLs and paths."""
        unseen = io.StringIO()
        with self._service.explained(repo), redirect_stdout(unseen), redirect_stderr(unseen):
            yield
