"""What an organizer decides: the template, cases, readers, arms and questions."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.magnification.methods import NAMES, NETWORKS
from engine.settings import at_least, build_section, one_of, read_toml
from engine.synthesis.result import MODEL_NAMES

METHODS = tuple(NAMES)
MODELS = tuple(MODEL_NAMES)
TOOLS = ("zoom", "pan", "window", "invert")


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    # "pane" picks one picture, "ranking" orders them all, "score" is 0 to 100, and "marks" are clicks.
    kind: str = one_of("choice", "pane", "ranking", "score", "marks")
    options: list[str] = field(default_factory=list)  # each is chosen by its first character


@dataclass(frozen=True)
class Template:
    summary: str
    allowed_arms: tuple[str, ...]
    default_arms: tuple[str, ...]
    questions: tuple[Question, ...]
    on_rois: bool = False


_LIKENESS = ["1 unlike", "2 rather unlike", "3 rather alike", "4 alike"]
_GRADES = ["1 much worse", "2 worse", "3 slightly worse", "4 the same", "5 better"]
_TILES = ("nearest", "bilinear", "srcnn", "detailnet")
TEMPLATES = {
    "preference": Template(
        "Which magnification is best?",
        METHODS,
        _TILES,
        (Question("best", "Which shows the tissue best?", "pane"),),
        True,
    ),
    "ranking": Template(
        "Rank the magnifications",
        METHODS,
        _TILES,
        (Question("ranking", "Rank them, best first", "ranking"),),
        True,
    ),
    "grading": Template(
        "Grade restored ROIs against the original",
        METHODS,
        _TILES[1:],
        (Question("grade", "Against the original", options=_GRADES),),
        True,
    ),
    "forced-choice": Template(
        "Acquired or computed CC?",
        MODELS,
        MODELS[:1],
        (Question("acquired", "Which one was acquired?", "pane"),),
    ),
    "likeness": Template(
        "How like the acquired CC is the computed one?",
        MODELS,
        MODELS,
        (
            Question("shape", "Shape of the breast", options=_LIKENESS),
            Question("density", "Density and structure", options=_LIKENESS),
            Question("lesion", "The lesion", options=[*_LIKENESS, "No lesion"]),
        ),
    ),
    "diagnostic": Template(
        "Diagnostic accuracy with and without a second view",
        ("mlo", *(f"mlo+{model}" for model in MODELS), "mlo+cc"),
        ("mlo", "mlo+tissuewarp", "mlo+cc"),
        (
            Question("marks", "Click on each lesion", "marks"),
            Question("birads", "BI-RADS", options=list("012345")),
            Question("score", "Likelihood of malignancy, 0 to 100", "score"),
            Question("recall", "Recall?", options=["Yes", "No"]),
        ),
    ),
}


@dataclass(frozen=True)
class Design:
    template: str = one_of(*TEMPLATES)
    cases: str = "demo"  # "demo", a folder or a table
    readers: list[str] = field(default_factory=list)
    title: str = "Reader study"  # readers see it
    instructions: str = ""
    arms: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)  # after the template's
    unit: str = one_of("breast", "woman")
    where: dict[str, Any] = field(default_factory=dict)  # only the table's rows with these values
    most_cases: int = at_least(0, 0)  # 0 takes all
    practice_cases: int = at_least(0, 0)
    roi_size: int = at_least(24, 128, 512)  # where the table gives no box
    mode: str = one_of("crossed", "sequential")
    washout_days: float = at_least(0, 28.0)
    hit_margin: float = at_least(0, 0.1)  # of a lesion box's longer side
    tools: list[str] = field(default_factory=lambda: list(TOOLS[:3]))
    label_computed: bool = False  # only in a diagnostic study, where the reader may be told
    weights: dict[str, Any] = field(default_factory=dict)  # files, by model
    allow_trained_cases: bool = False
    seed: int = at_least(0, 0)

    @property
    def all_questions(self) -> list[Question]:
        return [*TEMPLATES[self.template].questions, *self.questions]

    @property
    def models(self) -> list[str]:
        """The trained models that the arms use."""
        return [name for arm in self.arms if (name := arm.removeprefix("mlo+")) in (*MODELS, *NETWORKS)]


def _distinct(names: list[str], what: str, where: str) -> None:
    if "" in names or len({name.casefold() for name in names}) < len(names):
        raise InputError(f"{where}: the {what} must all have names, and different ones")


def build_design(table: dict[str, Any], where: str) -> Design:
    if "template" not in table:
        raise InputError(f"{where}: 'template' is missing; it is one of {', '.join(TEMPLATES)}")
    design = build_section(Design, table, where)
    template = TEMPLATES[design.template]
    arms = [arm.lower().replace(" ", "") for arm in design.arms or template.default_arms]
    design = replace(design, arms=arms, readers=[reader.strip() for reader in design.readers])
    for what, chosen, allowed in (
        ("arm", arms, template.allowed_arms),
        ("tool", design.tools, TOOLS),
        ("model", design.weights, design.models),
    ):
        for name in (name for name in chosen if name not in allowed):
            raise InputError(f"{where}: the {what} '{name}' is not one of {', '.join(allowed)}")
    _distinct(arms, "arms", where)
    _distinct(design.readers, "readers", where)
    _distinct([*(question.id for question in design.all_questions), "comment"], "questions", where)
    problems = {
        "it needs at least one reader": not design.readers,
        "it needs at least two arms to compare": design.template in ("preference", "ranking")
        and len(arms) < 2,
        "only a diagnostic study can take a woman as its case": design.unit == "woman"
        and design.template != "diagnostic",
        "a further question is a choice or a score": any(
            each.kind not in ("choice", "score") for each in design.questions
        ),
        "a choice needs two or more options, each with a first letter or digit of its own": any(
            each.kind == "choice"
            and len({option[:1].lower() for option in each.options if option[:1].isalnum()})
            < max(2, len(each.options))
            for each in design.questions
        ),
    }
    for problem in (problem for problem, holds in problems.items() if holds):
        raise InputError(f"{where}: {problem}")
    return design


def read_design(path: Path) -> Design:
    """Paths in the file are relative to it."""
    design = build_design(read_toml(path), str(path))
    weights = {model: str(path.parent / str(file)) for model, file in design.weights.items()}
    return replace(
        design,
        cases=design.cases if design.cases == "demo" else str(path.parent / design.cases),
        weights=weights,
    )
