"""Where predictions go: a file or a database table."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

from foldwise.errors import InputError
from foldwise.io import writing
from foldwise.job import PredictOptions
from foldwise.places import is_url, resolved


@dataclass(frozen=True, repr=False)
class Destination:
    place: str  # a path or a URL
    table: str | None

    @classmethod
    def of(cls, options: PredictOptions, today: date) -> Self | None:
        """The checked destination, or None for standard output. "{date}" stands for today."""
        if not options.out:
            if options.table:
                raise InputError("--table needs --out, with the database's URL.")
            return None
        place = resolved(options.out)
        source = resolved(options.data)
        table = options.table and options.table.replace("{date}", f"{today:%Y_%m_%d}")
        if is_url(place):
            from foldwise.io.database_writing import check_table

            check_table(place, table, source if is_url(source) else None, options.query)
            return cls(place, table)
        if table:
            raise InputError("--table needs --out to be a database's URL, and not a file.")
        path = Path(place.replace("{date}", today.isoformat())).expanduser()
        writing.check_destination(path, None if is_url(source) else Path(source))
        return cls(str(path), None)

    def __str__(self) -> str:
        return f'the table "{self.table}"' if self.table else self.place

    def write(self, spool: writing.Spool) -> None:
        """Writes all rows or none, in place of any earlier ones."""
        if self.table:
            from foldwise.io.database_writing import write_table

            write_table(spool, self.place, self.table)
        else:
            writing.write_file(spool, Path(self.place))
