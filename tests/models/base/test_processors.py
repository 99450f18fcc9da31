import os

import pytest

from models.base import processors
from models.base.settings import Settings

OLD_STYLE = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, 8),
        ("0::/", {"cpu.max": "max 100000\n"}, 8),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/", {"cpu.max": "1600000 100000\n"}, 8),
        ("0::/a/b", {"a/cpu.max": "250000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 3),
        ("2:cpuset:/\n1:cpu,cpuacct:/docker/7", OLD_STYLE | {"cpu/cpu.cfs_quota_us": "200000"}, 2),
        ("1:cpu:/", OLD_STYLE | {"cpu/cpu.cfs_quota_us": "-1\n"}, 8),
    ],
)
def test_a_quota_lowers_the_count(tmp_path, monkeypatch, groups, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups} if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert processors.available(tmp_path) == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity")
def test_a_process_that_is_tied_to_one_processor_gets_one_parser():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Settings().parsers == 1
    finally:
        os.sched_setaffinity(0, allowed)
