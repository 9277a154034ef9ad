"""Ctrl-C, SIGTERM and a closed terminal all stop a run in good order."""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_CONSOLE_CLOSED = 2  # The events of Windows from here on are a closed console, a log-off and a shutdown.


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The first signal sets the event, so that the update can end and be saved. A second Ctrl-C interrupts at once."""
    asked = threading.Event()

    def note(number: int, frame: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with _handled_by(note), _console_held_open(asked):
        yield asked


def interruptible() -> AbstractContextManager[None]:
    """Each of the signals interrupts at once, as Ctrl-C does."""
    return _handled_by(signal.default_int_handler)


@contextmanager
def _handled_by(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and under nohup it must stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    if sys.platform == "win32":
        numbers.append(signal.SIGBREAK)
    on_main_thread = threading.current_thread() is threading.main_thread()
    usual = {number: signal.signal(number, handler) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, before in usual.items():
            signal.signal(number, signal.SIG_DFL if before is None else before)


@contextmanager
def _console_held_open(asked: threading.Event) -> Iterator[None]:
    """Windows ends the processes of a closed console as soon as this handler returns, or after five seconds."""
    if sys.platform != "win32":
        yield
    else:
        saved = threading.Event()

        @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
        def handler(event: int) -> bool:
            if event >= _CONSOLE_CLOSED:
                asked.set()
                saved.wait()
            return False

        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            saved.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
