"""Write the C source of a cffi module in API mode: emit_binding.py MODULE OUTPUT HEADER PREPROCESSOR..."""

import subprocess
import sys
from pathlib import Path

from cffi import FFI


def main(module: str, output: str, header: str, *preprocessor: str) -> None:
    ffi = FFI()
    ffi.cdef(subprocess.check_output([*preprocessor, header], text=True))
    ffi.set_source(module, f'#include "{Path(header).as_posix()}"\n')
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
