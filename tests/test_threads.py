import os
import subprocess
import sys

import pytest

from clicklens import threads

SCRIPT = """
import os
import numpy as np
from numba import prange
from clicklens.threads import parallel_kernel

@parallel_kernel
def double(numbers):
    for i in prange(len(numbers)):
        numbers[i] *= 2

numbers = np.ones(100)
double(numbers)
if os.fork() == 0:
    double(numbers)
    print(numbers.sum())
else:
    os.wait()
"""


def test_the_setting_lowers_the_number_of_cores_and_never_raises_it():
    available = threads.cores()
    try:
        threads.limit_cores(1)
        assert threads.cores() == 1
        threads.limit_cores(10_000)
        assert threads.cores() == available
    finally:
        threads.limit_cores(None)


def test_tasks_side_by_side_divide_the_cores():
    available = threads.cores()
    with threads.dividing_cores(2):
        assert threads.cores() == max(available // 2, 1)
    assert threads.cores() == available


@pytest.mark.parametrize(("text", "quota"), [("150000 100000\n", 2), ("max 100000\n", None)])
def test_a_containers_quota_is_read(tmp_path, text, quota):
    (tmp_path / "cpu.max").write_text(text)
    assert threads._quota(tmp_path / "cpu.max") == quota


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kernel_runs_in_a_forked_child_and_with_nowhere_to_cache_it():
    # Code given with -c has no file, so numba finds no folder for it.
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "400.0\n"
