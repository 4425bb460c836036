"""The emulated chips, and how to build and run a bare-metal program for one."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from edgefourier.c_sources import RUNTIME
from edgefourier.errors import EdgefourierError

FIRMWARE = Path(__file__).parent / "firmware"
_TIMEOUT_SECONDS = 600

_FLAGS = ("-std=c99", "-Os")
_BARE_FLAGS = ("-ffreestanding", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
_QEMU = "-display none -monitor none -serial none -nic none -chardev stdio,id=out"
_SEMIHOSTING = "-semihosting-config enable=on,target=native,chardev=out"
_PRINTED = re.compile(r"<([0-9a-f]+)>")


@dataclass(frozen=True)
class Chip:
    name: str
    toolchain: str
    """The prefix of its gcc and binutils; or empty for the host's own `cc`."""
    flags: str
    board: Path
    """The source of firmware/board.h's `board_` functions."""
    emulator: str
    """A command that takes an image as its last argument; or empty, to run the image itself."""
    packages: str
    """Debian's, for the toolchain and the emulator."""
    flash_bytes: int
    ram_bytes: int
    origins: tuple[int, int] | None = None
    """Where flash and RAM start, unless the toolchain lays out the image and starts it."""
    ticks: float = 1
    """Of the board's counter, in one `unit`."""
    unit: str = "instructions"

    @property
    def compiler(self) -> str:
        return f"{self.toolchain}gcc" if self.toolchain else "cc"

    def require_tools(self) -> None:
        programs = self.compiler, *self.emulator.split()[:1]
        if absent := [program for program in programs if not shutil.which(program)]:
            raise EdgefourierError(
                f"checking on the {self.name} needs {' and '.join(absent)} on the PATH; on Debian or Ubuntu, run: "
                f"sudo apt-get install --no-install-recommends {self.packages}"
            )

    def compile(self, folder: Path, source: Path, *options: str) -> Path:
        output = folder / f"{source.stem}.o"
        self._gcc(folder, "-c", source, "-o", output, *options, f"-I{folder}/src", f"-I{RUNTIME}", f"-I{FIRMWARE}")
        return output

    def support(self, folder: Path) -> list[Path]:
        """The objects that a program needs beside its own: start-up, and all of firmware/board.h."""
        shared = [FIRMWARE / "bare.c"] * (self.board != HOST.board)
        return [self.compile(folder, source) for source in (self.board, FIRMWARE / "print.c", *shared)]

    def link(self, folder: Path, objects: Iterable[Path], *options: str) -> Path:
        bare: list[str | Path] = []
        if self.origins:
            flash, ram = self.origins
            symbols = f"--defsym=FLASH={flash},--defsym=RAM={ram},--defsym=stack_top={ram + self.ram_bytes}"
            bare = ["-nostdlib", f"-Wl,{symbols}", "-T", FIRMWARE / "image.ld", FIRMWARE / "memory.c", "-lgcc"]
        self._gcc(folder, *objects, *options, *bare, "-o", "image.elf")
        return folder / "image.elf"

    def flash_used(self, image: Path) -> int:
        text, data = call(image.parent, f"{self.toolchain}size", image).splitlines()[1].split()[:2]
        return int(text) + int(data)

    def code_bytes(self, folder: Path, objects: Iterable[Path], functions: list[str]) -> int:
        """The flash that these functions take, with their constants and the compiler's helpers."""
        roots = [f"-Wl,--require-defined={function}" for function in functions]
        return self.flash_used(self.link(folder, objects, "-nostartfiles", f"-Wl,--entry={functions[0]}", *roots))

    def run(self, image: Path) -> bytes:
        """What the image prints, through firmware/print.c."""
        return bytes.fromhex("".join(_PRINTED.findall(call(image.parent, *self.emulator.split(), image))))

    def _gcc(self, folder: Path, *arguments: str | Path) -> None:
        call(folder, self.compiler, *_FLAGS, *_BARE_FLAGS * bool(self.toolchain), *self.flags.split(), *arguments)


def call(folder: Path, *command: str | Path) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise EdgefourierError(f"{command[0]} did not finish in {_TIMEOUT_SECONDS} seconds") from None
    if done.returncode:
        raise EdgefourierError(f"{command[0]} failed with status {done.returncode}\n{done.stderr[-2000:]}".rstrip())
    return done.stdout + done.stderr


HOST = Chip("host", "", "", FIRMWARE / "hosted.c", "", "gcc", 1 << 24, 1 << 24)
"""The host as a board, for checking a compiled model."""

# With `-icount shift=10` an instruction takes 1,024 ns of emulated time, which a board's timer then measures.
BY_NAME = {
    chip.name: chip
    for chip in (
        Chip(
            name="cortex-m0",
            toolchain="arm-none-eabi-",
            flags="-mcpu=cortex-m0 -mthumb",
            board=FIRMWARE / "cortex_m.c",
            emulator=f"qemu-system-arm -M microbit -icount shift=10 {_QEMU} {_SEMIHOSTING} -kernel",
            packages="gcc-arm-none-eabi qemu-system-arm",
            flash_bytes=256 << 10,
            ram_bytes=16 << 10,
            origins=(0, 0x20000000),
            ticks=1.024 * 16,
        ),
        Chip(
            name="cortex-m4",
            toolchain="arm-none-eabi-",
            flags="-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16",
            board=FIRMWARE / "cortex_m.c",
            emulator=f"qemu-system-arm -M mps2-an386 -icount shift=10 {_QEMU} {_SEMIHOSTING} -kernel",
            packages="gcc-arm-none-eabi qemu-system-arm",
            flash_bytes=1 << 20,
            ram_bytes=1 << 20,
            origins=(0, 0x20000000),
            ticks=1.024 * 25,
        ),
        Chip(
            name="rv32imc",
            toolchain="riscv64-unknown-elf-",
            flags="-march=rv32imc -mabi=ilp32",
            board=FIRMWARE / "riscv.c",
            emulator=f"qemu-system-riscv32 -M virt -bios none -icount shift=0 {_QEMU} {_SEMIHOSTING} -kernel",
            packages="gcc-riscv64-unknown-elf qemu-system-misc",
            flash_bytes=1 << 20,
            ram_bytes=1 << 20,
            origins=(0x80000000, 0x80100000),
        ),
        Chip(
            name="atmega328p",
            toolchain="avr-",
            flags="-mmcu=atmega328p",
            board=FIRMWARE / "avr.c",
            emulator="simavr -m atmega328p -f 16000000",
            packages="gcc-avr avr-libc simavr",
            flash_bytes=32 << 10,
            ram_bytes=2 << 10,
            unit="cycles",
        ),
    )
}
