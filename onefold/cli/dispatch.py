"""Runs the command that the arguments name, and turns each failure into one line and an exit code."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

from onefold.cli.arguments import parse
from onefold.cli.invocation import Invocation
from onefold.cli.terminal import Terminal, red
from onefold.config.loading import load_config
from onefold.run.migration import is_outdated, migrate
from onefold.store.errors import OnefoldError, UsageError


def dispatch(arguments: list[str] | None) -> int:
    out, err = Terminal(sys.stdout), Terminal(sys.stderr)
    call = None
    code: int | None = None
    atexit.register(gc.freeze)  # The garbage collection at exit would take an eighth of a search's time.
    # SIGTERM acts like Ctrl-C, so that a command removes its drafts and temporary folders.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        try:
            args = parse(sys.argv[1:] if arguments is None else arguments)
            call = Invocation(args, load_config(args.config), out, err)
            if args.command != "demo" or args.data:  # The demo does not use the default folder.
                _migrate(call)
            # Only this command's module is imported, which keeps `search` quick.
            module, _, function = args.handler.partition(".")
            code = getattr(import_module(f"onefold.cli.commands.{module}"), function)(call)
        finally:
            signal.signal(signal.SIGTERM, on_terminate)
            out.flush()
    except KeyboardInterrupt:
        err.line(red("onefold: "), "Interrupted. Run the command again to finish it.")
        return 130
    except BrokenPipeError:
        _discard_output()  # A reader such as `head` has stopped, which is no failure.
    except OnefoldError as error:
        err.line(red("onefold: "), call.advice(str(error)) if call else str(error))
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        _discard_output()
        subject = f"{error.filename}: " if error.filename else ""
        err.line(
            red("onefold: "), f"{subject}{error.strerror or error}. Mend that and run the command again."
        )
        return 1
    return code or 0


def _migrate(call: Invocation) -> None:
    if is_outdated(call.data):
        from onefold.cli.progress import StatusLine

        with StatusLine(call.err) as status:
            migrate(call.data, status.say, status.show_run)


def _discard_output() -> None:
    """Drops output that cannot be written. Python would try again at exit, and print an error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
