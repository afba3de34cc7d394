"""CSV that a spreadsheet opens as text and numbers, never as formulas.

A text that a spreadsheet would evaluate gets a leading apostrophe. Signed numbers, such as the
id `-5`, are harmless and stay as typed. Control characters are spelled out.
"""

import re
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clicklens.printable import CONTROLS, without_controls

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^[+\-][0-9]+(\.[0-9]+)?([eE][+\-]?[0-9]+)?$"


def write_csv(table: pa.Table, destination: Path | BinaryIO) -> None:
    """Write UTF-8 with a header; texts are quoted, and floats keep every digit."""
    names = _defuse(pa.array(table.column_names, pa.string())).to_pylist()
    are_names_plain = not any(re.search(r'[",\r\n]', name) for name in names)
    options = pyarrow.csv.WriteOptions(quoting_header="none" if are_names_plain else "needed")
    safe = pa.Table.from_arrays([_defuse(column) for column in table.columns], names=names)
    pyarrow.csv.write_csv(safe, destination, options)


def _defuse(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        return column
    texts = column.cast(pa.large_string())
    if pc.any(pc.match_substring_regex(texts, f"[{CONTROLS}]")).as_py():
        texts = pa.array(
            [text and without_controls(text) for text in texts.to_pylist()], texts.type
        )
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER)
    )
    if not pc.any(is_formula).as_py():
        return texts
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
