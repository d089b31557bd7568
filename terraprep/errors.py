"""The package's errors, and how a failure becomes a message with a remedy."""

import errno
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class TerraprepError(Exception):
    """A fault that the user can mend. The message gives the cause and the remedy."""

    exit_status = 1


class NothingToCrop(TerraprepError):
    """The source was read and shows no selected plot, as some days of a season do not."""

    exit_status = 3


class NoFrames(TerraprepError):
    """A season's source holds no frame of the recipe's dates, as before the first transfer."""

    @property
    def finding(self) -> str:
        """Returns what was found, without the remedy."""
        return str(self.args[0])

    def __str__(self) -> str:
        return " ".join(self.args)


_REMEDIES = {
    (errno.ENOSPC,): "Free some space",
    (errno.EDQUOT,): "Free some space, or have your quota raised",
    (errno.EACCES, errno.EPERM): "Check the permissions",
    (errno.EROFS,): "Choose a place that can be written",
    (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ELOOP): "Check the path",
    (errno.ENAMETOOLONG,): "Choose a shorter path",
    (errno.EMFILE, errno.ENFILE): "Raise `ulimit -n` or lower --workers",
    (errno.ENOMEM,): "Allow more memory or lower --workers",
    (errno.EIO, errno.ESTALE): "Check the disk or its mount",
}


@contextmanager
def os_errors_explained(place: os.PathLike[str] | None) -> Iterator[None]:
    """Turns an error of the operating system into a message, with the remedy if one is known.

    `place` is named when the error names no file, as a full disk's does not.
    """
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has gone, as `head` does. Click ends the command quietly.
    except OSError as error:
        remedy = next((text for codes, text in _REMEDIES.items() if error.errno in codes), None)
        path = error.filename or (place if remedy else None)
        cause = ": ".join(map(str, filter(None, (error.strerror or error, path))))
        advice = f" {remedy}, and run the same command again." if remedy else ""
        raise TerraprepError(f"{cause}. Nothing finished is lost.{advice}") from error


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Ends a command with a message, not a traceback, on a mendable error or an interrupt."""
    import click  # Workers import this module, and run no command.

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is escaped, as it is on stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Treats SIGTERM, which a scheduler sends at its time limit, like Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with os_errors_explained(None):
            yield
    except TerraprepError as error:
        message = click.ClickException(str(error))
        message.exit_code = error.exit_status  # type: ignore[misc]
        raise message from error
    except MemoryError:
        advice = "Run the same command again with more, or with fewer --workers."
        raise click.ClickException(f"There is not enough memory. {advice}") from None
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to go on.", err=True)
        raise click.exceptions.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)
