"""Files that are no logs, refused by what they are."""

import re
from pathlib import Path

from edgefourier.errors import EdgefourierError

_UNPACK, _TO_WAV, _TO_CSV = "unpack it first", "convert it to WAV", "save the log as CSV"
_KINDS = (
    ("an archive", _UNPACK, ".zip .tar .tgz .7z .rar .bz2 .xz .zst", (b"PK\3\4", b"7z\xbc", b"Rar!", b"\xfd7zX")),
    ("a gzip archive", "end its name in .gz, or unpack it", "", (b"\x1f\x8b",)),
    ("compressed audio", _TO_WAV, ".mp3 .flac .ogg .opus .m4a .aac .wma", (b"fLaC", b"OggS", b"ID3\3", b"ID3\4")),
    ("audio or video", _TO_WAV, ".aif .aiff .mp4 .mov .avi .webm", (b"RIFF", b"FORM\0")),
    ("an image", _TO_CSV, ".png .jpg .jpeg .gif .bmp .tif .tiff", (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")),
    ("a document", _TO_CSV, ".pdf .doc .docx .odt .html .xml", (b"%PDF", b"<?xml", b"\xd0\xcf\x11\xe0")),
    ("a MATLAB file", _TO_CSV, ".mat", (b"MATLAB ",)),
    ("an HDF5 file", _TO_CSV, ".h5 .hdf5 .nc", (b"\x89HDF",)),
    ("a LabVIEW TDMS file", _TO_CSV, ".tdms", (b"TDSm",)),
    ("a database", _TO_CSV, ".db .sqlite", (b"SQLite format",)),
    ("an archive of NumPy arrays", "save each as .npy", ".npz", ()),
    ("a Python pickle", _TO_CSV, ".pkl .pickle", (b"\x80\4\x95", b"\x80\5\x95")),
    ("an Arrow file", "save the log as Parquet", ".feather .arrow", (b"ARROW1",)),
    ("Parquet or a NumPy array", "give it the extension .parquet or .npy", "", (b"PAR1", b"\x93NUMPY")),
    ("a model", "name the model first and then the log", ".efp", (b"\x97\xa3EFP",)),
    ("raw binary data", _TO_CSV, ".bin .raw .pcm", ()),
)
DATA_EXTENSIONS = {kind for _, advice, own, _ in _KINDS for kind in own.split() if advice != _TO_CSV} - {".efp"}
"""Those of files that may well hold takes."""


def refuse_foreign(path: str, extension: str) -> None:
    """By its extension, unless it holds text; or else by its first bytes."""
    if path.lower().endswith(".gz") and extension != ".tar":
        return
    with Path(path).open("rb") as file:
        head = file.read(4096)
    is_text = head.isascii() and b"\0" not in head
    named = [kind for kind in _KINDS if extension in kind[2].split() and not (is_text and head[:1] != b"<")]
    odd_bytes = len(re.findall("[\1-\10\16-\32\ufffd]", head.decode(errors="replace")))
    is_binary = not is_text and 4 * odd_bytes > len(head) > 256
    for what, advice, _, _ in named or [kind for kind in _KINDS if head.startswith(kind[3])] or _KINDS[-1:] * is_binary:
        raise EdgefourierError(f"{path} is {what}, which is not read as a log; {advice}")
