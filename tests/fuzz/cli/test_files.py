import json
import re

import pytest

from fuzz.drill.planting import Bug, Hunk, load_bug, planted
from oracles.roster import default_oracles
from tests.support import trine

PROGRAM = """data d: 2
func f(a: i8, x: f32) -> i32 {
  store.i8(&d, a)
  var unused: f32 = sqrt.f32(x)
  loop { return divs.i32(100, sx.i32.i8(a)) }
}
run f(-5, 1) == -20
run f(0, 1) traps div_zero
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "é x.ir"
    path.write_text(PROGRAM)
    return path


def test_check_passes(file):
    result = trine("check", "--json", file.parent)
    assert result.returncode == 0
    assert json.loads(result.stdout).items() >= {"runs": 2, "failed": 0}.items()


def test_a_wrong_expectation_is_status_1(file):
    file.write_text(PROGRAM.replace("-20", "20"))
    result = trine("check", file)
    assert result.returncode == 1
    assert f"{file}:7:1: interp: f(-5, 1.0) returns -20, but its line says" in result.stdout


def test_an_undefined_run_is_status_1_and_says_where(file):
    file.write_text(PROGRAM.replace("d: 2", "d: 0"))
    result = trine("check", file)
    assert result.returncode == 1
    assert "is undefined (line 3: accesses 1 bytes" in result.stdout


def test_bad_input_is_status_2_and_does_not_stop_other_files(file):
    bad, empty = file.with_name("bad.ir"), file.with_name("empty")
    bad.write_text("func f() {\n  x = 1\n}")
    file.with_name("no-runs.ir").write_text("func f() { }")
    empty.mkdir()
    result = trine("check", "--json", file.parent, empty, file.with_name("missing.ir"))
    report = json.loads(result.stdout)
    assert (result.returncode, report["runs"], len(report["errors"])) == (2, 2, 4)
    assert f"{bad}:2:3: unknown variable 'x'\n      x = 1" in result.stderr
    assert trine("check", "--bisect", bad).returncode == 125
    assert trine("check", "--bisect", "--no-such-option").returncode == 125
    assert "error" in json.loads(trine("check", "--json", "--no-such-option").stdout)


@pytest.mark.parametrize("command", ["check", "fuzz"])
def test_a_missing_gcc_is_status_3_with_advice(file, monkeypatch, command):
    monkeypatch.setenv("PATH", str(file.parent))
    args = [file] if command == "check" else ["--programs=2", "--corpus", file.parent]
    result = trine(command, *args)
    assert result.returncode == 3
    assert "apt-get install gcc" in result.stderr
    assert trine(command, *args, *result.stderr.split()[-2:]).returncode == 0


@pytest.mark.parametrize("oracle", default_oracles())
def test_run(file, oracle):
    result = trine("run", file, "f", "-5", "-inf", "--on", oracle)
    assert (result.returncode, result.stdout) == (0, 'f(-5, -inf) == -20\ndata d: 2 = "fb00"\n')


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["g"], "unknown function 'g'"),
        (["f", "1"], "takes 2 values"),
        (["f", "999", "1"], "argument 'a': 999 does not fit"),
        (["f", "1", "1", "--on", "Unicorn"], "did you mean 'unicorn'"),
    ],
)
def test_run_refuses(file, args, message):
    result = trine("run", file, *args)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("stage", "text"),
    [
        ("ir", "sx.i32.i8(a)"),
        ("ssa", "= divs.i32 100"),
        ("mir", "idiv"),
        ("asm", "call __trine_trap"),
        ("c", "divs_i32("),
        ("dot", "digraph"),
    ],
)
def test_compile_prints_a_stage(file, stage, text):
    assert text in trine("compile", file, "-O0", "--emit", stage).stdout


def test_what_gen_prints_passes_check(file):
    file.write_text(trine("gen", "--seed=4", "--size=80").stdout)
    assert json.loads(trine("check", "--json", file).stdout)["runs"] == 16
    assert trine("check", file).returncode == 0


def test_reduce_refuses_a_file_that_passes(file):
    result = trine("reduce", file)
    assert result.returncode == 2
    assert "nothing to reduce" in result.stderr


CRASH = Hunk("backend/x86/rules/divide.py", "def _idiv(", "def _renamed(")
HANG = Hunk("backend/x86/selector.py", "self.jump(traps[site], when)", "self.spin(when)")
SPIN = Hunk(
    "backend/x86/selector.py",
    "    def place(",
    "    def spin(self, when):\n"
    "        self.place(label := Label())\n"
    "        self.jump(label, when)\n\n"
    "    def place(",
)


@pytest.mark.parametrize(
    ("bug", "kind"),
    [
        (load_bug("sign-extension"), "mismatch"),
        (Bug("crash", "", [CRASH]), "compiler-crash"),
        (Bug("hang", "", [HANG, SPIN]), "hang"),
    ],
    ids=["mismatch", "crash", "hang"],
)
def test_reduce(file, bug, kind):
    small = file.with_name("small.ir")
    with planted([bug]) as broken:
        report = json.loads(trine("reduce", "--json", file, "-o", small, command=broken).stdout)
        assert (report["kind"], report["ops"]) == (kind, 2)
        assert trine("check", small, command=broken).returncode == 1
    assert trine("check", small).returncode == 0
    assert file.read_text() == PROGRAM


PROFILED = """sig unary(i8)
func leaf(n: i8) {
  var cell: ref = alloc.ref(0, 8)
  if ne.i8(n, 0) { call leaf(sub.i8(n, 1)) }
}
func f() {
  call leaf(3)
  call unary[&leaf](0)
  raise 4
}
"""


@pytest.mark.parametrize("oracle", default_oracles())
def test_a_profile_and_a_trace(file, oracle):
    file.write_text(PROFILED)
    result = trine("run", file, "f", "--profile", "--on", oracle)
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "f() raises 4",
        "at line 9 in f",
        "profile:",
        "         1  call leaf, line 7",
        "         1    alloc.ref(0, 8), line 3",
        "         3    call leaf, line 4",
        "         3      alloc.ref(0, 8), line 3",
        "         1  call leaf through unary, line 8",
        "         1    alloc.ref(0, 8), line 3",
    ]


def test_views_of_part_of_a_graph(file):
    file.write_text(
        "func f(n: i8) -> i8 {\nl: n = sub.i8(n, 1)\nif gts.i8(n, 0) { goto l }\nreturn n }"
    )
    header = re.search(
        r"(b\d+)\(%\d+\):.* 8", trine("compile", file, "--emit=ssa", "--annotate=frequency").stdout
    )[1]
    loop = trine("compile", file, "--emit=dot", "--function=f", "--loop", header).stdout
    assert all(text in loop for text in ("frequency 8", "add.i8", "taken 88%"))
    assert "return" not in loop
    assert trine("compile", file, "--emit=dot", "--blocks=b99").returncode == 2
    assert "live rdi" in trine("compile", file, "--emit=mir").stdout


def test_check_says_the_same_on_any_number_of_cores(tmp_path):
    for number in range(3):
        text = f"; {'long ' * 12_000}\nfunc f() -> i8 {{ return {number} }}\nrun f() == 1"
        (tmp_path / f"{number}.ir").write_text(text)
    (tmp_path / "3.ir").write_text("fnuc")
    one, two = (trine("check", "--json", "--oracles=unicorn", "-j", n, tmp_path) for n in (1, 2))
    assert one.stdout == two.stdout and two.returncode == 2
    assert json.loads(two.stdout)["failed"] == 2 and "3.ir:1:1" in two.stderr


@pytest.mark.parametrize("name", ["main", "int", "memcpy", '"a\\"b */ </script>"'])
def test_names_stay_text(tmp_path, name):
    file, page = tmp_path / "f.ir", tmp_path / "f.html"
    file.write_text(f"func {name}(a: i8) -> i32 {{ return sx.i32.i8(a) }}\nrun {name}(-1)")
    assert trine("check", file).returncode == 0
    with planted([load_bug("sign-extension")]) as broken:
        assert trine("explain", file, "--html", page, command=broken).returncode == 1
    assert page.read_text().count("</script>") == page.read_text().count("<script")
