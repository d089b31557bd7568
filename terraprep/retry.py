"""Trying a request again after a failure that may pass."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

Reply = TypeVar("Reply")


def retrying(
    request: Callable[[], Reply], waits_s: Iterable[float], may_pass: Callable[[Exception], bool]
) -> Reply:
    """Returns the reply to a request, which is made again after each wait while it may pass."""
    for wait_s in waits_s:
        try:
            return request()
        except Exception as error:
            if not may_pass(error):
                raise
        time.sleep(wait_s)
    return request()
