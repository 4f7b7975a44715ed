"""How commands report: notices and errors go to standard error, without tracebacks."""

import errno
import gc
import io
import logging
import sys
from typing import Any

import click

from cli.output import printable
from kgstore.errors import WhypathError, remedy_for
from kgstore.progress import log


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage(), keep_lines=True), err=True)


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log.handlers, log.propagate = [_Notices()], False
        log.setLevel(logging.INFO)
        if isinstance(sys.stdout, io.TextIOWrapper):  # A legacy locale has no arrows.
            sys.stdout.reconfigure(errors="backslashreplace")
        # Evidence is millions of small objects without cycles, and searching them for garbage
        # at Python's usual rate takes a third of `retrieve`'s time.
        gc.set_threshold(200_000)
        try:
            return super().invoke(ctx)
        except WhypathError as error:
            raise click.ClickException(printable(str(error), keep_lines=True)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # Click ends quietly when the reader has left.
                raise
            where = f"{error.filename}: " if error.filename else ""
            message = f"{where}{error.strerror or error}. {remedy_for(error)}"
            raise click.ClickException(printable(message)) from error
        except UnicodeEncodeError as error:
            message = f"{error.object[:60]!a} is not valid text. Set the terminal to UTF-8."
            raise click.ClickException(message) from error
        except MemoryError:
            message = "Out of memory. Give less input at a time, or use a larger machine."
            raise click.ClickException(message) from None
