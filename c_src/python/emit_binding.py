"""Write the C source of a cffi module in API mode: emit_binding.py MODULE OUTPUT HEADER..."""

import re
import sys
from pathlib import Path

from cffi import FFI


def declarations(header: Path) -> str:
    """The part of a header that cffi can parse: no C++ guards, and no preprocessor lines."""
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", header.read_text(), flags=re.DOTALL)
    return re.sub(r"^#.*$", "", text, flags=re.MULTILINE)


def main(module: str, output: str, *headers: str) -> None:
    ffi = FFI()
    for header in headers:
        ffi.cdef(declarations(Path(header)))
    ffi.set_source(module, "".join(f'#include "{Path(header).as_posix()}"\n' for header in headers))
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
