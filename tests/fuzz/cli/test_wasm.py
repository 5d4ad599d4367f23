import json

import pytest

from tests.backend.wasm.support import I32, I32_ADD, everything, get, one_function
from tests.support import trine


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "é add.wasm"
    path.write_bytes(one_function(get(0) + get(1) + I32_ADD, I32 * 2, I32))
    return path


def test_run_lines_can_be_appended(file):
    output = file.with_suffix(".ir")
    report = json.loads(trine("import", file, "-o", output, "--json").stdout)
    assert report.items() >= {"path": str(output), "exports": {"f": "f"}}.items()
    assert trine("import", file).stdout == output.read_text()
    output.write_text(output.read_text() + "run f(2, 3) == 5\n")
    assert trine("check", output).returncode == 0


def test_the_limits_can_be_chosen(file):
    file.write_bytes(everything())
    text = trine("import", file, "--spare-pages", 0, "--stack-bytes", 4321).stdout
    assert "data wasm_memory: 65536" in text
    assert ", 4321)" in text


def test_a_bad_module_is_status_2_and_writes_nothing(file):
    file.write_bytes(one_function(b"\xfd\0"))
    output = file.with_suffix(".ir")
    result = trine("import", file, "-o", output, "--json")
    message = f"{file}: offset 0x1e, function 0: not supported: the SIMD proposal"
    assert (result.returncode, result.stderr) == (2, message + "\n")
    assert json.loads(result.stdout) == {"error": message}
    assert not output.exists()


def test_bad_paths_are_status_2(file):
    for args, cause in [
        ([file.with_name("missing.wasm")], "cannot read the file"),
        ([file.parent], "cannot read the file"),
        ([file, "-o", file], "would overwrite"),
    ]:
        result = trine("import", *args)
        assert result.returncode == 2
        assert cause in result.stderr
