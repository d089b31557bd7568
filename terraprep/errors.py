import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager


class TerraprepError(Exception):
    """A fault that the user can mend. The message gives the cause and the remedy."""

    exit_status = 1


class NothingToCrop(TerraprepError):
    """The source was read and shows no selected plot, as some days of a season do not."""

    exit_status = 3


@contextmanager
def os_errors_explained(place: os.PathLike[str]) -> Iterator[None]:
    """`place` is named when the error names no file, as a full disk's does not."""
    try:
        yield
    except OSError as error:
        raise _explained(error, place) from error


def _explained(error: OSError, place: os.PathLike[str] | None) -> TerraprepError:
    cause = ": ".join(map(str, filter(None, (error.strerror or error, error.filename or place))))
    return TerraprepError(
        f"{cause}. Nothing finished is lost. Mend that (free some space, or check the path and "
        "its permissions), and run the same command again."
    )


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Ends a command with a message for what its user can mend, or meant to do."""
    import click  # Workers import this module, and run no command.

    # A scheduler's time limit is as gentle as Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (TerraprepError, OSError) as error:
        message = click.ClickException(
            str(_explained(error, None) if isinstance(error, OSError) else error)
        )
        message.exit_code = getattr(error, "exit_status", 1)  # type: ignore[misc]
        raise message from error
    except MemoryError:
        advice = "Run the same command again with more, or with fewer --workers."
        raise click.ClickException(f"There is not enough memory. {advice}") from None
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to go on.", err=True)
        raise click.exceptions.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)
