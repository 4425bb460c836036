"""Building and running C in tests."""

import re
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


def build_sketch(folder):
    """The example of the library in `folder`/libraries, for an Uno. It must draw no warning."""
    (folder / "build").mkdir()
    built = run(
        *("arduino-builder", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin", "-warnings", "all"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),  # Debian 12's own core needs it
        *("-libraries", folder / "libraries", "-build-path", folder / "build"),
        folder / "libraries/edgefourier/examples/model/model.ino",
    )
    assert not re.search(f"{re.escape(str(folder))}.*warning", built.stderr)
    return built
