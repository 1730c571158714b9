"""Ratings by arm, reader and case, from a table in the long form that MRMCaov uses."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.tables import Row, encode_table, name_key, read_sheet

COLUMNS = ("reader", "treatment", "case", "truth", "rating")
_ALIASES = {
    **dict.fromkeys(("modality", "modalityid", "modality_id", "arm", "test"), "treatment"),
    **dict.fromkeys(("readerid", "reader_id"), "reader"),
    **dict.fromkeys(("caseid", "case_id"), "case"),
    "score": "rating",
}
_YES = ("1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "y", "malignant", "cancer", "positive", "diseased")
_NO = (
    "0",
    "0.0",
    "0,0",
    "0.00",
    "0,00",
    "false",
    "no",
    "n",
    "benign",
    "benign_without_callback",
    "normal",
    "negative",
)
_ABSENT = ("", "na", "n/a", "nan", "null", "-", ".", "#n/a")
_MOST_CELLS = 50_000_000


def yes_or_no(row: Row, column: str) -> bool:
    word = row.required(column).lower()
    if word not in _YES and word not in _NO:
        raise row.error(f"'{column}' must be 1 or 0, yes or no, malignant or benign, not '{row[column]}'")
    return word in _YES


@dataclass(frozen=True)
class Ratings:
    arms: list[str]
    readers: list[str]
    cases: list[str]
    truth: np.ndarray  # bool, by case
    scores: np.ndarray  # arm × reader × case; NaN where there is no read
    recalls: np.ndarray | None = None  # likewise, 0 or 1

    @property
    def missing(self) -> int:
        return int(np.isnan(self.scores).sum())

    def _reads(self) -> list[tuple[int, ...]]:
        return [
            (arm, reader, case)
            for reader, arm, case in np.argwhere(~np.isnan(self.scores.swapaxes(0, 1))).tolist()
        ]

    def csv(self) -> bytes:
        extra = [] if self.recalls is None else [self.recalls]
        rows = (
            [
                self.readers[r],
                self.arms[a],
                self.cases[c],
                int(self.truth[c]),
                *(float(part[a, r, c]) for part in (self.scores, *extra)),
            ]
            for a, r, c in self._reads()
        )
        return encode_table([*COLUMNS, *(["recall"] if extra else [])], rows)

    def imrmc(self) -> bytes:
        arms, readers, cases = (_plain_ids(names) for names in (self.arms, self.readers, self.cases))
        diseased = int(self.truth.sum())
        lines = [
            "Exported by mammoview",
            f"N0: {len(cases) - diseased}",
            f"N1: {diseased}",
            f"NR: {len(readers)}",
            f"NM: {len(arms)}",
            "BEGIN DATA:",
        ]
        lines += [f"truth,{case},truth,{int(truth)}" for case, truth in zip(cases, self.truth, strict=True)]
        lines += [
            f"{readers[r]},{cases[c]},{arms[a]},{self.scores[a, r, c]:.10g}" for a, r, c in self._reads()
        ]
        return "\n".join([*lines, ""]).encode()


def _plain_ids(names: Sequence[str]) -> list[str]:
    """Without commas or spaces, and still distinct from each other and from the word truth."""
    taken = {"truth": None}
    for name in names:
        plain = re.sub(r"[^A-Za-z0-9_.]+", "_", name)
        while plain in taken:
            plain += "_"
        taken[plain] = None
    return list(taken)[1:]


def _numbered(names: list[str], rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    first: dict[str, tuple[int, str]] = {}
    index = [first.setdefault(name_key(name), (len(first), name))[0] for name in names]
    return [name for _, name in first.values()], np.array(index)[rows]


def read_ratings(path: Path, where: dict[str, str] | None = None) -> Ratings:
    """`where` keeps only the rows with those values, such as one substudy."""
    sheet = read_sheet(path, (*COLUMNS, *(where or ())), _ALIASES)
    for column, wanted in (where or {}).items():
        values, rows = sheet.distinct(column, Row.__getitem__)
        sheet = sheet.keeping(np.array([name_key(value) == name_key(wanted) for value in values], bool)[rows])
    if not sheet.lines:
        raise InputError(f"{path}: it has no ratings" + (" that match --where" if where else ""))
    (arms, arm), (readers, reader), (cases, case) = (
        _numbered(*sheet.distinct(name, Row.required)) for name in ("treatment", "reader", "case")
    )
    shape = (len(arms), len(readers), len(cases))
    if math.prod(shape) > _MOST_CELLS or len(arms) * len(readers) > 2000:
        raise InputError(
            f"{path}: {shape[0]} treatments × {shape[1]} readers × {shape[2]} cases is past the "
            "limit; are the columns mixed up?"
        )

    stated, truth = sheet.column("truth", yes_or_no), np.zeros(len(cases), bool)
    truth[case[::-1]] = stated[::-1]
    for at in np.flatnonzero(truth[case] != stated)[:1]:
        raise sheet.row(at).error(f"the truth of case {cases[case[at]]} differs from an earlier line's")
    cell = np.ravel_multi_index((arm, reader, case), shape)
    order = np.argsort(cell, kind="stable")
    for at in order[1:][np.diff(cell[order]) == 0][:1]:
        raise sheet.row(at).error(
            f"reader {readers[reader[at]]} has rated case {cases[case[at]]} under {arms[arm[at]]} before; "
            "if the table holds several studies, choose one with --where COLUMN=VALUE"
        )
    typed, index = sheet.distinct("rating", lambda row, _: row)
    _refuse_ambiguous_numbers([row["rating"] for row in typed], path)

    def spread(values: np.ndarray) -> np.ndarray:
        array = np.full(shape, np.nan)
        array.reshape(-1)[cell] = values
        return array

    numbers = [np.nan if row["rating"].lower() in _ABSENT else row.number("rating") for row in typed]
    scores = spread(np.array(numbers)[index])
    if "recall" not in sheet.names:
        return Ratings(arms, readers, cases, truth, scores)
    recalls = sheet.column(
        "recall", lambda row, name: np.nan if row[name].lower() in _ABSENT else float(yes_or_no(row, name))
    )
    return Ratings(arms, readers, cases, truth, scores, spread(recalls))


def _refuse_ambiguous_numbers(distinct: list[str], path: Path) -> None:
    marked = [cell for cell in distinct if "," in cell or "." in cell.strip(".")]
    grouped = [cell for cell in marked if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell)]
    mixed = len({"," in cell for cell in marked}) > 1
    if grouped and (
        mixed or (len(grouped) == len(marked) and any(re.fullmatch(r"\d{3}", cell) for cell in distinct))
    ):
        raise InputError(
            f"{path}: the rating '{min(grouped)}' could be a thousand or a decimal; save it without "
            "separators"
        )
