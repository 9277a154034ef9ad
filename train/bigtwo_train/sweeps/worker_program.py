"""The program behind `LocalProcesses`. When the sweep stops or dies, its input ends, and it saves its run."""

import pickle
import signal
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

import psutil

from bigtwo_agents.external.processes import own_pipes
from bigtwo_train.sweeps.jobs import ONE_AT_A_TIME, reason_of


def main() -> None:
    source, sink = own_pipes()
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(source, calls), daemon=True).start()
    for function, *arguments in iter(calls.get, None):
        try:
            outcome = function(*arguments)
        except KeyboardInterrupt:
            outcome = "it was stopped"
        except Exception as error:
            outcome = reason_of(error)
        with suppress(OSError):
            sink.write(pickle.dumps(outcome))


def _listen(source: IO[bytes], calls: SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(source))
    if callable(signal.getsignal(signal.SIGTERM)):  # A run is training, and will save itself.
        signal.raise_signal(signal.SIGTERM)
        ONE_AT_A_TIME.acquire()
    psutil.Process().kill()  # On Windows, an exit from this thread can hang.


if __name__ == "__main__":
    main()
