"""The analysis of a study, or of a table of ratings from elsewhere."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.reading.measures import Measures, Table
from engine.reading.reads import Reads, status
from engine.reading.store import StudyFile, is_database
from engine.reports import Page
from engine.statistics import report
from engine.statistics.accuracy import FEWEST_CASES, Options, analyze_accuracy
from engine.statistics.ratings import Ratings, read_ratings


@dataclass
class Analysis:
    title: str
    result: dict[str, Any] = field(default_factory=lambda: {"notes": [], "conclusions": []})
    ratings: Ratings | None = None
    tables: list[Table] = field(default_factory=list)

    def add_accuracy(self, ratings: Ratings, options: Options) -> None:
        accuracy = analyze_accuracy(ratings, options)
        self.ratings = ratings
        self.result |= accuracy | {
            "notes": self.result["notes"] + accuracy["notes"],
            "conclusions": report.conclusions(accuracy),
        }

    def as_json(self) -> Any:
        return _finite(self.result)

    def html(self) -> str:
        page = Page(self.title)
        for note in self.result["notes"]:
            page.notice(note)
        if self.result["conclusions"]:
            page.heading("Conclusions")
        for sentence in self.result["conclusions"]:
            page.text(sentence)
        if self.ratings:
            page.heading("Accuracy")
            report.add_accuracy(page, self.ratings, self.result)
        for title, measure in self.result.get("measures", {}).items():
            page.heading(title)
            report.add_comparison(page, measure, "estimate", "Mean")
            if "chance" in measure:
                report.add_forest_plot(
                    page,
                    measure["treatments"],
                    measure["chance"],
                    f"{title}, with 95% intervals; the line is chance",
                )
        for heading, columns, rows in self.tables:
            page.heading(heading)
            page.table(columns, rows)
        return page.html()


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def analyze(path: Path, options: Options, where: dict[str, str] | None = None) -> Analysis:
    if not is_database(path):
        analysis = Analysis(f"Ratings in {path.name}")
        analysis.add_accuracy(read_ratings(path, where), options)
        return analysis
    with StudyFile(path) as study:
        reads, analysis = Reads(study), Analysis(study.fact("public")["title"])
        summary = status(study)
        _add_notes(analysis, study, reads, summary["conflicts"])
        if reads.reads:
            if reads.design.template == "diagnostic":
                analysis.add_accuracy(reads.ratings(), options)
            measures = Measures(reads, analysis.result, analysis.tables)
            for question in reads.questions:
                measures.add_question(question)
            measures.add_reading_time()
        _add_record(analysis, study, reads, summary["record"])
    return analysis


def _add_notes(analysis: Analysis, study: StudyFile, reads: Reads, conflicts: int) -> None:
    (trained,) = study.rows(
        "SELECT count(*) FROM cases WHERE was_trained_on AND NOT is_practice AND withdrawn_because IS NULL"
    )[0]
    absent = [name for name in study.readers if name not in reads.readers]
    notes = {
        (
            f"{trained} of the {len(reads.truth)} cases are of patients that a model was trained on, "
            "which flatters it."
        ): trained,
        f"{len(reads.reads)} of {reads.planned} planned reads are in.": len(reads.reads) < reads.planned,
        f"No answers yet from {', '.join(absent)}.": absent,
        f"{conflicts} merged answers conflict with the study's own, and do not count.": conflicts,
        (
            f"Too few cases for intervals and tests: {len(reads.truth)}, where they need "
            f"{FEWEST_CASES}. The counts are shown."
        ): len(reads.truth) < FEWEST_CASES,
    }
    analysis.result["notes"] += [note for note, holds in notes.items() if holds]


def _add_record(analysis: Analysis, study: StudyFile, reads: Reads, record: list[str]) -> None:
    rows: list[list[object]] = []
    for reader in study.readers:
        profile = study.profile(reader) or {}
        screens = {
            "{width} × {height} at {scale:g}×".format(**read.answer.screen)
            for read in reads.reads
            if read.reader == reader and read.answer.screen
        }
        rows.append(
            [
                reader,
                *(profile.get(key, "") for key in ("role", "years", "test_pattern")),
                ", ".join(sorted(screens)),
            ]
        )
    comments: list[list[object]] = [
        [read.reader, read.case, read.arm or "", text]
        for read in reads.reads
        if (text := read.answer.given.get("comment"))
    ]
    tables: list[Table] = [
        ("Readers", ["Reader", "Role", "Years", "Test pattern", "Screens"], rows),
        ("Comments", ["Reader", "Case", "Arm", "Comment"], comments),
        (
            "Models",
            ["Model", "SHA-256 of its weights"],
            [list(item) for item in study.fact("models").items()],
        ),
        ("Record", [""], [[line] for line in record]),
    ]
    analysis.tables += [table for table in tables if table[2]]
