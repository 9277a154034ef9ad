"""`bigtwo serve`."""

import sys
import threading
import webbrowser
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import tyro

from bigtwo_cli.flags.numbers import OptionalWhole
from bigtwo_cli.web.server import HOST, Server
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_env import Rules
from bigtwo_env.errors import printable
from bigtwo_env.support.validation import whole_number

# A move gives up the GIL at every kernel. Beside a thread that compiles or computes, it waits this long each time.
_SWITCH_SECONDS = 0.0005


@dataclass
class Options:
    """Serves a table in the browser, at which people play against agents and review their deals."""

    against: tuple[str, ...] = ()
    """More opponents beside the five levels, such as a run's folder. NAME=AGENT gives one a name."""
    rules: str = "standard"
    """The rules that the page offers first: a preset, a TOML file or a run."""
    folder: Path = Path("bigtwo-deals")
    """The folder in which every deal is saved."""
    host: str = HOST
    """The address to listen on. Any other than the default needs a token, which is printed in the link."""
    port: OptionalWhole = None
    """The default is 8222, or the next port that is free."""
    seed: OptionalWhole = None
    """The seed of the first table's match. Each later table takes one that is 200 higher. By default it is random."""
    no_browser: bool = False
    """Do not open the page in a browser."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo serve", config=(tyro.conf.FlagCreatePairsOff,))
    rules, opponents, folder = Rules.load(options.rules), Opponents(options.against), options.folder.expanduser()
    port = None if options.port is None else whole_number(options.port, "--port", 0, 65_535)
    seed = None if options.seed is None else whole_number(options.seed, "--seed")
    for guest in opponents.guests:
        with opponents.lent(guest, rules):  # A wrong name is refused now, and not at the first play.
            pass
    with closing(Server(folder, opponents, rules, options.host, port, seed)) as server, suppress(KeyboardInterrupt):
        print(f"The table is at {server.link}")
        print(f"Deals are saved in {printable(str(folder), 1000)}. Ctrl-C stops the server.", flush=True)
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=(server.link,), daemon=True).start()
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            server.run()
        finally:
            sys.setswitchinterval(usual)
