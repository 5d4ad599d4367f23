"""Docker images made from this host's own files, since tests pull nothing."""

import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_PROGRAMS = ["sh", "bash", "env", "cat", "sleep", "mkdir", "rm", "dirname", "gcc", "as", "ld"]
_LIBRARIES = [
    "crt1.o",
    "Scrt1.o",
    "crti.o",
    "crtn.o",
    "libc.so",
    "libm.so",
    "libc_nonshared.a",
    "libpthread.a",
]
_LIBRARIES += [
    "libmvec.so.1",
    "libm.so.6",
    "libgcc_s.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
]
_UNWANTED = {
    "__pycache__",
    "test",
    "site-packages",
    "idlelib",
    "ensurepip",
    "c++",
    "lto1",
    "cc1plus",
}


def _gcc_says(option):
    return Path(subprocess.check_output(["gcc", option], text=True).strip())


def _inside(folder):
    files = (each for each in folder.rglob("*") if not each.is_dir())
    return [each for each in files if _UNWANTED.isdisjoint(each.relative_to(folder).parts)]


def _with_libraries(files):
    binaries = [
        each for each in files if ".so" in each.name or not each.suffix or "bin" in each.parts
    ]
    listed = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    return {*files, *map(Path, re.findall(r"(/\S+) \(0x", listed))}


def gcc_files():
    own = _gcc_says("-print-libgcc-file-name").parent
    files = [Path(shutil.which(name)) for name in _PROGRAMS] + [
        Path("/bin/sh"),
        Path("/usr/bin/env"),
    ]
    files += [_gcc_says(f"-print-prog-name={name}") for name in ("cc1", "collect2")]
    files += [_gcc_says(f"-print-file-name={name}") for name in (*_LIBRARIES, "liblto_plugin.so")]
    files += [each for each in _inside(own) if "san" not in each.name]
    runner = Path(__file__).parents[1] / "oracles/c/runner.c"
    headers = subprocess.check_output(["gcc", "-M", runner], text=True).split()
    files += [Path(each) for each in headers if each.startswith("/usr")]
    return {each: each for each in _with_libraries([each for each in files if each.exists()])}


def python_files(*wanted):
    """This Python, with these distributions and all that they need."""
    library = Path(sysconfig.get_path("stdlib"))
    files = [each for each in _inside(library) if each.suffix != ".a"]
    placed = {each: each for each in _with_libraries([*files, Path(sys.executable).resolve()])}
    placed[Path(sys.executable).resolve().with_name("python3")] = Path(sys.executable)
    pending, seen = list(wanted), set()
    while pending:
        distribution = metadata.distribution(pending.pop())
        if distribution.name not in seen:
            seen.add(distribution.name)
            needs = map(Requirement, distribution.requires or ())
            pending += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
            for file in distribution.files if distribution.name != "trine" else ():
                if ".." not in file.parts and file.suffix not in (".a", ".pyc"):
                    placed[library / "site-packages" / file] = Path(file.locate())
    return placed


def import_image(client, tag, files, *changes):
    """`files` maps each path in the image to one on this host."""
    with tempfile.NamedTemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            names = {os.path.normpath(inner): outer for inner, outer in files.items()}
            # On the host, /lib and /bin may be links into /usr.
            for name, outer in list(names.items()):
                short = name.removeprefix("/usr")
                names |= {each: outer for each in (short, f"/usr{short}") if os.path.exists(each)}
            for name, outer in names.items():
                tar.add(outer, name)
            scratch = tarfile.TarInfo("tmp")
            scratch.type, scratch.mode = tarfile.DIRTYPE, 0o1777
            tar.addfile(scratch, io.BytesIO())
        archive.flush()
        client.api.import_image(archive.name, repository=tag, changes=list(changes))
