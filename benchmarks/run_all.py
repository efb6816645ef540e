"""Run every benchmark, each in its own process. They print the tables of docs/performance.md."""

import subprocess
import sys
from pathlib import Path

for script in sorted(Path(__file__).parent.glob("*.py")):
    if script.name != "run_all.py" and "__main__" in script.read_text("utf-8"):
        subprocess.run([sys.executable, script], check=True)
