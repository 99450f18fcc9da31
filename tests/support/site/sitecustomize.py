"""On the PYTHONPATH of every process that a test starts, so that each has the network guard."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).parent.parent / "network_guard.py"))["install"]()
