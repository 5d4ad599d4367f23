import pytest

from backend import Settings
from ci.bench_code import KERNELS, build, measure
from tests.support import needs_x86


@needs_x86
@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_computes_what_its_c_does(tmp_path, name):
    ours, theirs = (measure(program, 512)[0] for program in build(name, Settings(), tmp_path))
    assert ours == theirs != 0
