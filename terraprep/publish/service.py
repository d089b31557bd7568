"""Calling a web service: retrying temporary failures, and explaining lasting ones."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from terraprep.errors import TerraprepError
from terraprep.publish.privacy import without_secrets
from terraprep.retry import Reply, retrying

_WAITS_S = (1, 2, 4)
# Xet's errors have no response and no errno. Their text has the status, or the system's error.
_XET_STATUS = re.compile(r"HTTP status \w+ error \((\d{3})")
_XET_OS_ERROR = re.compile(r"\(os error (\d+)\)")


@dataclass(slots=True)
class Service:
    name: str
    login: str  # How to log in.
    secrets: list[str | None] = field(default_factory=list)

    def retrying(self, request: Callable[[], Reply]) -> Reply:
        """Makes a request, and makes it again after a temporary failure."""
        return retrying(request, _WAITS_S, _is_temporary)

    @contextmanager
    def explained(self, repo: str) -> Iterator[None]:
        """Turns a failed request into a message that gives no secret away."""
        try:
            yield
        except Exception as error:
            local = _XET_OS_ERROR.search(str(error))
            if local and not isinstance(error, ConnectionError | TimeoutError):
                code = int(local[1])
                raise OSError(code, os.strerror(code), "Xet's cache, HF_XET_CACHE") from None
            if not _is_from_client(error):
                raise
            detail = " ".join(without_secrets(str(error), self.secrets).split())[:300]
            message = f"{self._advice(status_of(error), repo)}\n  The client said: {detail}"
            raise TerraprepError(message) from None

    def _advice(self, status: int | None, repo: str) -> str:
        if status == 401:
            return f"{self.name} does not accept your credentials (401). {self.login}"
        if status in (403, 404):
            return (
                f"{self.name} does not let you write to {repo} ({status}). Check --repo, your "
                "storage quota, and that your token has write access."
            )
        if status == 412:
            return f"{repo} changed during the upload (412). Run the same command again."
        if status == 429:
            return f"{self.name} is limiting your requests (429). Wait, and run the command again."
        if status is not None and status < 500:
            return f"{self.name} refused the request ({status})."
        cause = f"has a fault of its own ({status})" if status else "did not get the whole upload"
        return f"{self.name} {cause}. Check the connection, and run the same command again."


def status_of(error: BaseException | None) -> int | None:
    """Returns the HTTP status behind an error, or None when no reply came."""
    if error is None:
        return None
    response = getattr(error, "response", None)
    if response is None:
        quoted = _XET_STATUS.search(str(error))
        return int(quoted[1]) if quoted else status_of(error.__cause__)
    status: int = response.status_code
    # Kaggle can report a failure in the body of a 200.
    return status if status >= 400 else int(response.json().get("code", status))


def _is_from_client(error: Exception) -> bool:
    """Tells a failed request from a fault of this machine. The clients share no base error."""
    if isinstance(error, OSError):  # As are the errors of requests and Xet, which have no errno.
        return not isinstance(error.errno, int) or isinstance(error, ConnectionError | TimeoutError)
    # Both clients also wrap a failed upload in built-in errors.
    is_theirs = type(error).__module__.startswith(("httpx", "huggingface_hub"))
    return is_theirs or isinstance(error, RuntimeError | ValueError)


def _is_temporary(error: Exception) -> bool:
    if not _is_from_client(error):
        return False
    status = status_of(error)
    return not isinstance(error, ValueError) if status is None else status == 429 or status >= 500
