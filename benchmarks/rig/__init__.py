"""What the benchmarks stand on: origins, databases, the product and its peers."""

import signal
import sys

# Unwind as on Ctrl-C, or the servers and workers that a run started would outlive it.
signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
