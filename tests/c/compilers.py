"""Building and running C in tests."""

import shutil
import subprocess

from edgefourier.c_sources import RUNTIME

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wundef", "-Werror"]
C99 = ["-x", "c", "-std=c99", "-Wstrict-prototypes", "-Wmissing-prototypes", *WARNINGS]
CXX11 = ["-x", "c++", "-std=c++11", *WARNINGS]
CXX20 = ["-x", "c++", "-std=c++20", *WARNINGS]
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def faulty_copy(folder, file, right, wrong):
    """The runtime's sources with one mistake."""
    shutil.copytree(RUNTIME, folder)
    text = (folder / "edgefourier" / file).read_text()
    assert right in text
    (folder / "edgefourier" / file).write_text(text.replace(right, wrong))
    return folder


def build(program, source, flags=SANITIZERS):
    """A program of one source file and the runtime."""
    run("cc", *C99, *flags, f"-I{RUNTIME}", source, RUNTIME / "edgefourier.c", "-o", program)
    return program
