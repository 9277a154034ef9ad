import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import urlopen

import pytest

from tiny import flags

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_trains_evaluates_reviews_and_serves_outside_the_checkout(tmp_path):
    def python(*args, **options):
        return subprocess.run([sys.executable, *args], check=True, stdout=subprocess.PIPE, **options).stdout

    python("-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", *Path("dist").glob("*.whl"))
    # Without `site`, Python reads no .pth file, so the checkout's editable install is out of reach.
    alone = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])}
    bigtwo = ("-S", "-m", "bigtwo_cli") if sys.platform == "win32" else ("-S", "site/bin/bigtwo")
    python(
        "-S", "-c", "import bigtwo_cli, sys; assert bigtwo_cli.__file__.startswith(sys.argv[1])", tmp_path, env=alone
    )
    python(*bigtwo, "train", "quick", *flags(evaluations=0), "--out", "run", env=alone)
    (result,) = json.loads(python(*bigtwo, "eval", "run", "--against", "greedy", "--deals", "20", "--json", env=alone))
    assert result["games"] == 80
    assert Path("run/report.html").exists()
    assert any(Path("site/bigtwo_agents/tournaments/templates").iterdir())

    Path("mine.py").write_text("choose = lambda view: view.legal[-1]", encoding="utf-8")
    sealed = "eval py:mine.py:choose --against ppo --sealed --deals 1 --record deal.jsonl --json"
    assert json.loads(python(*bigtwo, *sealed.split(), env=alone))[0]["faults"] == []
    assert json.loads(python(*bigtwo, "review", "deal.jsonl", "--seat", "0", "--json", env=alone))
    serve = [sys.executable, *bigtwo, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=alone) as server:
        try:
            link = server.stdout.readline().split()[-1]
            for path in ("", "pages/table.js", "styles/board.css", "languages/zh-Hant.json", "api/home"):
                assert urlopen(link + path).read()
        finally:
            server.terminate()
