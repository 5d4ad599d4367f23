import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from backend import IRError, Settings, elf_object, parse
from tests.support import needs_x86, trine

pytestmark = needs_x86

HERE = Path(__file__).parent


def link(folder, *args):
    linker = subprocess.run(["gcc", "-O2", *args], cwd=folder, capture_output=True, text=True)
    assert (linker.returncode, linker.stderr) == (0, "")


def compile_callee(folder, settings=""):
    result = trine("compile", HERE / "callee.ir", "-o", folder / "callee.o", "--settings", settings)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("settings", ["level=0", "", "frame_pointer=true registers=5 nursery=0"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_c_calls_us_and_is_called_back(tmp_path, settings, kind):
    compile_callee(tmp_path, settings)
    link(tmp_path, kind, "-Wl,--fatal-warnings", HERE / "caller.c", "callee.o", "-o", "program")
    assert subprocess.check_output([tmp_path / "program"]) == b"2.5\n"


def test_a_shared_library_shows_its_own_state(tmp_path):
    compile_callee(tmp_path)
    (tmp_path / "back.c").write_text("void many_back(void) {}")
    link(
        tmp_path,
        "-shared",
        "-Wl,--fatal-warnings,-z,text",
        "callee.o",
        "back.c",
        "-o",
        "libcallee.so",
    )
    library = ctypes.CDLL(str(tmp_path / "libcallee.so"))
    library.divide(ctypes.c_long(1), ctypes.c_long(0))
    assert ctypes.c_long.in_dll(library, "trine_state_callee").value == 1


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
@pytest.mark.parametrize(
    "settings", ["level=0", "without=inline_calls", "level=0 frame_pointer=true"]
)
def test_gdb_shows_a_backtrace_at_every_instruction(tmp_path, settings):
    compile_callee(tmp_path, settings)
    link(tmp_path, HERE / "caller.c", "callee.o", "-o", "program")
    commands = ["break *deep", "run", "continue", "delete", *["backtrace", "stepi"] * 16]
    options = [word for command in commands for word in ("-ex", command)]
    gdb = subprocess.run(
        ["gdb", "-nx", "-batch", *options, "program"], cwd=tmp_path, capture_output=True, text=True
    )
    if "ptrace" in gdb.stderr:
        pytest.skip("this host does not let gdb trace a process")
    traces = " ".join(re.findall(r"^#\d+ .* in (\S+)", gdb.stdout, re.MULTILINE))
    assert re.fullmatch(r"((deep ){2,4}fail main ){16}", traces + " "), gdb.stdout


def test_a_name_that_elf_cannot_hold_is_refused():
    with pytest.raises(IRError, match="cannot be an ELF symbol"):
        elf_object(parse(r'func "a\nb"() { }'), Settings(), name="x")


@pytest.mark.parametrize("call", ["take(", "taker[&take]("])
def test_c_gets_an_extended_bool_and_the_count_of_float_arguments(tmp_path, call):
    module = parse(f"""
    extern take(cc, f64) -> i32
    sig taker(cc, f64) -> i32
    func f(a: i64) -> i32 {{ return call {call}eq.i64(a, 0x1234), 3.5) }}""")
    (tmp_path / "f.o").write_bytes(elf_object(module, Settings(), name="f"))
    (tmp_path / "main.c").write_text("""
    /* Gives all 32 bits of the bool, and al above them. */
    __asm__(".globl take; take: movzbl %al, %eax; shll $16, %eax; addl %edi, %eax; ret");
    int f(long);
    int main(void) { return f(0x1234) != 0x10001; }""")
    link(tmp_path, "main.c", "f.o", "-o", "program")
    assert subprocess.run([tmp_path / "program"]).returncode == 0
