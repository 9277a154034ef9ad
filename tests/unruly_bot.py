"""A bot that makes the first legal play until it has given some replies, and then misbehaves as it is told.

usage: unruly_bot.py FAULT REPLIES FOLDER. It leaves a file in the folder for itself and for a child that it starts.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path


def spec(fault: str, replies: int, folder: Path) -> str:
    return "cmd:" + shlex.join([sys.executable, "-S", __file__, fault, str(replies), str(folder)])


def survivors(folder: Path) -> list[str]:
    started = [path.stem for path in folder.glob("*.pid")]
    assert started
    for _ in range(100):
        if not (alive := [pid for pid in started if _runs(pid)]):
            break
        time.sleep(0.05)
    return alive


def _runs(pid: str) -> bool:
    try:
        os.kill(int(pid), 0)
        stat = Path("/proc", pid, "stat")
        return not stat.exists() or stat.read_text().rpartition(")")[2].split()[0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def misbehave(fault: str, reply: dict, folder: Path) -> None:
    (folder / "misbehaving").touch()
    match fault:
        case "crash":
            raise RuntimeError("out of \x1b[2Jideas")
        case "hang":
            time.sleep(300)
        case "drip":
            while True:
                print(".", end="", flush=True)
                time.sleep(0.01)
        case "close":
            os.close(1)
            time.sleep(300)
        case "flood" | "blanks" | "chatter" | "complain":
            text = {"blanks": "\n", "chatter": "thinking\n"}.get(fault, "x") * 4096
            while True:
                print(text, end="", flush=True, file=sys.stderr if fault == "complain" else sys.stdout)
        case "illegal":
            reply["play"] = "3D 4D"
        case "number":
            reply["play"] = 7
        case "id":
            reply["id"] += 1
        case "untidy":
            print("\r\n", "x" * 70_000, file=sys.stderr)
            print("\r")
            reply |= {"play": ",".join(reversed(reply["play"].lower().split())), "mood": "sure"}


def main(fault: str, replies: int, folder: Path) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL if fault == "close" else None)
    for pid in (os.getpid(), child.pid):
        (folder / f"{pid}.pid").touch()
    for number, line in enumerate(sys.stdin):
        request = json.loads(line)
        reply = {"id": request["id"], "play": next((play for play in request["legal"] if play != "pass"), "pass")}
        if number >= replies:
            misbehave(fault, reply, folder)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
