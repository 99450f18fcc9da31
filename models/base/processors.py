"""How many processors this process may use, which in a container is fewer than the machine has."""

import math
import os
from contextlib import suppress
from pathlib import Path

# The files that give a control group's quota and its period: in version 2, and in version 1.
QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def available(root: Path = Path("/")) -> int:
    """The processors that the affinity allows, or fewer under a quota, which is rounded up."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> list[float]:
    """The quotas of this process's control groups, and of the groups above them."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    quotas = []
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        group = Path(path.lstrip("/"))
        for controller in QUOTA_FILES.keys() & controllers.split(","):
            for level in (group, *group.parents):
                folder = root / "sys/fs/cgroup" / controller / level
                with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                    texts = [(folder / name).read_text() for name in QUOTA_FILES[controller]]
                    quota, period = map(int, " ".join(texts).split())
                    quotas.append(quota / period)
    return [quota for quota in quotas if quota > 0]
