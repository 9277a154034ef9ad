"""A bot that makes the first legal play until it has given some replies, and then misbehaves as it is told.

usage: unruly_bot.py FAULT REPLIES FOLDER. It leaves a file in the folder for itself and for a child that it starts.
With `detached-` before the fault, that child leaves its process group.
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
    import psutil  # The bot itself runs without site packages.

    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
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
        case "error":
            del reply["play"]
            reply["error"] = "no such \x1b[2Jtable"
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
    (folder / f"{os.getpid()}.pid").touch()
    detached, fault = fault.startswith("detached-"), fault.removeprefix("detached-")
    output = subprocess.DEVNULL if fault == "close" else None
    sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]
    child = subprocess.Popen(sleeper, stdout=output, start_new_session=detached)
    (folder / f"{child.pid}.pid").touch()
    for number, line in enumerate(sys.stdin):
        request = json.loads(line)
        reply = {"id": request["id"], "play": next((play for play in request["legal"] if play != "pass"), "pass")}
        if number >= replies:
            misbehave(fault, reply, folder)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
