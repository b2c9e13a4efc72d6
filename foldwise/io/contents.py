"""A file's bytes and lines, unpacked and decoded, a part at a time."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import chardet

from foldwise.errors import InputError, one_line, quoted
from foldwise.io.limits import check_limit
from foldwise.places import missing_file

_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "gb18030",
    "big5hkscs",
    "cp932",
    "cp949",
    "cp1251",
    "cp1252",
]
_BLOCK_BYTES = 4_000_000
_CHUNK_CHARACTERS = 8_000_000
_MOST_WORDS = 20_000
_CLUTTER = re.compile(r"/$|^__MACOSX/|(?:^|/)\.")
_WORD = re.compile(rb"[A-Za-z]{0,20}(?:[\x80-\xff][0-9]?[@-~]*)+")


@dataclass(frozen=True)
class Contents:
    """A file, which can be read more than once even if it is a pipe."""

    path: Path
    piped: bytes | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        if not path.exists() or path.is_dir():
            raise missing_file(path)
        check_limit("bytes", path.stat().st_size, path.name)
        return cls(path, None if path.is_file() else path.read_bytes())

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The bytes, unpacked if they are gzipped, or the one file in a zip archive."""
        try:
            with self.path.open("rb") if self.piped is None else io.BytesIO(self.piped) as file:
                yield self._unpacked(file)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(f"Can't read {self.path}: {one_line(error)}.") from None

    def _unpacked(self, file: IO[bytes]) -> Any:
        start = file.read(4)
        is_archive = start == b"PK\x03\x04" and zipfile.is_zipfile(file)
        file.seek(0)
        if start.startswith(b"\x1f\x8b"):
            return gzip.GzipFile(fileobj=file)
        if not is_archive:
            return file
        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if not _CLUTTER.search(name)]
        if {"[Content_Types].xml", "mimetype"} & set(names):  # a spreadsheet
            file.seek(0)
            return file
        if len(names) != 1:
            raise InputError(
                f"{self.name} holds the files {quoted(names)}. Unpack it, and name one."
            )
        if archive.getinfo(names[0]).flag_bits & 1:
            raise InputError(f"{self.name} has a password. Unpack it first.")
        return archive.open(names[0])

    def start(self, size: int) -> bytes:
        with self.opened() as file:
            return file.read(size)

    def blocks(self) -> Iterator[bytes]:
        """All of the bytes, in blocks that end with a line. Too many are refused."""
        size = 0
        with self.opened() as file:
            while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
                size += len(block)
                check_limit("bytes", size, f"{self.name}, unpacked,")
                yield block

    def encoding(self, named: str | None) -> str:
        """The text's encoding. On the way, a text of too many rows or bytes is refused."""
        words: dict[bytes, None] = {}
        line_feeds = returns = 0
        for block in self.blocks():
            line_feeds += block.count(b"\n")
            returns += 0 if line_feeds else block.count(b"\r")
            check_limit("rows", max(line_feeds, returns) - 1, self.name)
            # Tables repeat their levels, and chardet takes many a 男 and 女 for Western text.
            if len(words) < _MOST_WORDS and not (named or block.isascii()):
                lines = (line for line in block.splitlines() if not line.isascii())
                words |= dict.fromkeys(_WORD.findall(b" ".join(lines)))
        start = self.start(_BLOCK_BYTES // 100)
        sample = b" ".join(words) if words and b"\0" not in start[:4096] else start
        if named or not sample:
            return named or "utf-8"
        found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)
        if not isinstance(encoding := found["encoding"], str):
            raise InputError(
                f"{self.name} is a binary file, or text with control characters. foldwise reads "
                "CSV, TSV, xlsx, Parquet and JSON Lines; if it is text, name its --encoding."
            )
        return {"ascii": "utf-8"}.get(encoding.lower(), encoding.lower())

    def chunks(self, encoding: str) -> Iterator[list[str]]:
        """The lines, with their line ends, many at a time."""
        try:
            with self.opened() as file:
                text = io.TextIOWrapper(file, encoding, newline="")
                lines = text.readlines(_CHUNK_CHARACTERS)
                lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
                while lines:
                    yield lines
                    lines = text.readlines(_CHUNK_CHARACTERS)
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"Can't read {self.name} as {encoding}: {one_line(error)}. "
                "Name the right --encoding."
            ) from None
