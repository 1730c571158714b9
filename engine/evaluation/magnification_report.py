"""Evaluating enlargement methods on crops, and the report of it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from engine.datasets.rois import Crop
from engine.evaluation.calcifications import observer_auc
from engine.evaluation.magnification import enlarge_whole, score_crop
from engine.evaluation.results import Entrant, Results, Score, describe_entrants
from engine.evaluation.roi_check import reduce
from engine.export.computed import enlargement_label
from engine.export.label import with_label
from engine.magnification.detailnet import BICUBIC_PLUS_PROJECTION
from engine.magnification.methods import NAMES, NETWORKS, Enlarger, load_enlarger
from engine.progress import Progress, report
from engine.reports import Page, new_figure, number, p_value, plain

_BICUBIC = NAMES["bicubic"]
# The paper's groups: a label, and the first letters of its values that make up each side.
_SUBGROUPS = (
    ("density", ("low density", "12AB"), ("dense", "34CD")),
    ("assessment", ("BI-RADS 2 or 3", "23"), ("BI-RADS 4 or 5", "45")),
    ("pathology", ("benign", "B"), ("malignant", "M")),
)


def evaluate_magnification(
    crops: Sequence[Crop],
    entrants: Sequence[Entrant],
    reductions: Sequence[str],
    device: str | None,
    progress: Progress | None = None,
) -> tuple[Results, Page]:
    fixed = {name: load_enlarger(method) for method, name in NAMES.items() if method not in NETWORKS}
    fixed["Bicubic plus projection"] = BICUBIC_PLUS_PROJECTION

    def enlargers(crop: Crop) -> dict[str, Enlarger]:
        return fixed | {e.name: load_enlarger(e.model, e.weights_for(crop.patient), device) for e in entrants}

    for crop in crops:
        enlargers(crop)  # refuses before any work is done
    results = Results()
    channels: dict[tuple[str, str, str], list[np.ndarray]] = {}
    for index, crop in enumerate(crops):
        report(index / len(crops), progress, None)
        labels = {"group": crop.group, **{label: crop.entry.row[label] for label, *_ in _SUBGROUPS}}
        for name, enlarger in enlargers(crop).items():
            for reduction in reductions:
                values, responses = score_crop(crop, enlarger, reduction)
                results.scores.append(
                    Score(
                        name, crop.entry.row["path"], crop.patient, {**labels, "reduction": reduction}, values
                    )
                )
                channels.setdefault((name, crop.group, reduction), []).append(responses)

    page = Page("Magnification")
    page.text(
        f"{len(crops)} crops, each reduced by 4, restored and compared with the original. Gains are "
        "paired, with 95% intervals by a bootstrap of patients."
    )
    describe_entrants(page, entrants)
    by_name = {crop.entry.row["path"]: crop for crop in crops}
    for group in dict.fromkeys(crop.group for crop in crops):
        for reduction in reductions:
            page.heading(f"{group.capitalize()}, reduced by {reduction}")
            areas = {name: observer_auc(channels[name, group, reduction]) for name in results.methods}
            _score_table(page, results.where(group=group, reduction=reduction), areas)
        main = results.where(group=group, reduction=reductions[0])
        _gain_plot(page, main, group)
        for entrant in entrants:
            _paper_analysis(page, main, entrant.name, group)
            for place, name in main.extremes(entrant.name, "psnr").items():
                original, methods = by_name[name].pixels[:256, :256], enlargers(by_name[name])
                row = np.hstack(
                    [
                        original,
                        *(enlarge_whole(methods[m], reduce(original)) for m in (_BICUBIC, entrant.name)),
                    ]
                )
                row = ((row - original.min()) / max(float(np.ptp(original)), 1e-6)).clip(0, 1)
                page.picture(
                    with_label(row, f"Middle and right: {enlargement_label('restored')}", 8),
                    f"{place} PSNR, {name}: original, bicubic, {entrant.name}",
                )
    return results, page


def _score_table(page: Page, results: Results, areas: dict[str, float | None]) -> None:
    columns = (
        "Method",
        "PSNR, dB",
        "SSIM",
        "Gain over bicubic, dB",
        "Native outliers /cm²",
        "Invented specks /cm²",
        "Peak error",
        "× bicubic's",
        "Consistency, dB",
        "Observer AUC",
    )
    rows = (
        [
            method,
            results.mean_and_sd(method, "psnr", 2),
            results.mean_and_sd(method, "ssim", 4),
            results.paired(method, _BICUBIC, "psnr", 3)[0],
            *(
                number(results.mean(method, key), 2)
                for key in ("native_outliers", "invented_specks", "peak_error")
            ),
            number(results.mean(method, "peak_error") / results.mean(_BICUBIC, "peak_error"), 2),
            number(results.mean(method, "consistency"), 1),
            number(areas[method]),
        ]
        for method in results.methods
    )
    page.table(columns, rows)


def _gain_plot(page: Page, results: Results, group: str) -> None:
    figure = new_figure(8, 1 + 0.35 * len(results.methods))
    axes = figure.subplots()
    axes.boxplot(
        [results.values(m, "psnr") - results.values(_BICUBIC, "psnr") for m in results.methods],
        orientation="horizontal",
    )
    axes.set_yticks(range(1, len(results.methods) + 1), map(plain, results.methods))
    axes.set_xlabel("PSNR over bicubic, dB")
    page.plot(figure, f"Gain by crop, {group}")


def _paper_analysis(page: Page, results: Results, model: str, group: str) -> None:
    from scipy import stats  # slow to import

    page.heading(f"{model} on {group}: the paper's analysis")
    methods = [NAMES["nearest"], NAMES["bilinear"], model]
    if len(results.values(model, "psnr")) < 3:
        page.text("Too few crops.")
        return
    page.text(
        "One-way ANOVA and Tukey's test ignore that every method sees the same crops; the paired "
        "gain above does not."
    )
    rows = []
    for metric in ("psnr", "ssim"):
        samples = [results.values(method, metric) for method in methods]
        anova, tukey = stats.f_oneway(*samples), stats.tukey_hsd(*samples).pvalue
        rows.append(
            [
                metric.upper(),
                number(anova.statistic, 2),
                p_value(anova.pvalue),
                *(p_value(tukey[a, b]) for a, b in combinations(range(3), 2)),
            ]
        )
    page.table(["", "F", "p", *(f"Tukey p, {a} and {b}" for a, b in combinations(methods, 2))], rows)

    rows = []
    for label, *sides in _SUBGROUPS:
        parts = [
            Results([s for s in results.scores if s.labels[label] and s.labels[label][0].upper() in initials])
            for _, initials in sides
        ]
        if all(part.scores for part in parts):
            measures = {
                metric.upper(): [part.values(model, metric) for part in parts] for metric in ("psnr", "ssim")
            }
            measures["Gain over bicubic"] = [
                part.values(model, "psnr") - part.values(_BICUBIC, "psnr") for part in parts
            ]
            for name, both in measures.items():
                cells = [
                    f"{side}, n = {len(v)}: {v.mean():.3f} ± {v.std(ddof=min(1, len(v) - 1)):.3f}"
                    for (side, _), v in zip(sides, both, strict=True)
                ]
                rows.append([name, *cells, p_value(stats.mannwhitneyu(*both).pvalue)])
    if rows:
        page.table(("", "Group", "Group", "Mann-Whitney p"), rows)
