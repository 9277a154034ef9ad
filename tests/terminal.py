"""Commands in a terminal of their own, where Ctrl-C reaches every process, as it does for a user."""

import os
import signal
import subprocess
import sys

if sys.platform == "win32":
    OWN_TERMINAL = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    # A job in the background of a shell would ignore Ctrl-C.
    OWN_TERMINAL = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}

# Windows sends Ctrl-C only to the console of the sender, so another process joins that console to send it.
_PRESS = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1]))
windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(process):
    """The process must have been started with the options in `OWN_TERMINAL`."""
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-c", _PRESS, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)
