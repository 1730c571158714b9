"""Training DetailNet to restore specks in reduced tissue, and to leave native noise alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.datasets.rois import Crop, read_crops
from engine.datasets.specks import add_specks, grid_places, soft_ellipse
from engine.errors import InputError
from engine.evaluation.magnification import enlarge_whole, score_crop
from engine.evaluation.roi_check import reduce
from engine.magnification.detailnet import on_cpu
from engine.magnification.detailnet_network import DetailNet
from engine.magnification.methods import FACTOR, Enlarger, load_enlarger, resize_bicubic
from engine.magnification.polyphase import PROJECTION_REACH
from engine.settings import at_least, build_section
from engine.training.muon import Muon
from engine.training.recipe import Recipe
from engine.training.task import Task, set_rate, warm_cosine
from engine.weights.file import Weights
from engine.weights.modules import fill, tensors_of

# In px, for each speckled copy of a crop. They are made once: drawing specks costs more than a step.
_SPECK_SPACINGS = (28, 28, 32, 32, 36, 44, 56, 80)


@dataclass(frozen=True)
class Options:
    features: int = at_least(1, 16)
    layers: int = at_least(0, 3)
    steps: int = at_least(1, 4000)
    batch: int = at_least(1, 6)  # crops, each plain and with specks, and half of them native too
    patch: int = at_least(16, 48)  # low-resolution pixels
    learning_rate: float = at_least(0, 3e-3)
    speck_weight: float = at_least(0, 0.1)
    peak_weight: float = at_least(0, 0.1)
    native_weight: float = at_least(0, 1.0)
    digital_weight: float = at_least(0, 1.0)  # of the error on digital crops, against film
    digital_peak_weight: float = at_least(0, 1.0)  # of their specks' peaks, likewise
    muon_factor: float = at_least(0, 0.0)  # times the learning rate, for the hidden layers; 0 takes Adam


@dataclass(frozen=True)
class _Example:
    crop: Crop
    small: np.ndarray
    bicubic_error: float
    speckled: list[
        tuple[np.ndarray, np.ndarray, np.ndarray]
    ]  # reduced; what was added; each peak at its pixel


class DetailNetTask(Task):
    def __init__(self, recipe: Recipe, data: Path, device: torch.device) -> None:
        self.options = options = build_section(Options, recipe.options, "the recipe's options")
        self.device, self.steps = device, options.steps
        self.split = recipe.data.split(read_crops(data, recipe.data.kinds, recipe.data.view))
        self.patients_seen = self.split.patients_seen
        rng = np.random.default_rng(recipe.seed)
        self.groups: dict[str, list[_Example]] = {}
        for crop in self.split.train:
            if min(crop.pixels.shape) < FACTOR * options.patch:
                raise InputError(
                    f"{crop.entry.path}: it is smaller than the patch of {FACTOR * options.patch} px"
                )
            self.groups.setdefault(crop.group, []).append(self._example(crop, rng))
        self.model = DetailNet(options.features, options.layers).to(device)
        by_muon = list(self.model.hidden) if options.muon_factor else []
        by_adam = [each for each in self.model.parameters() if all(each is not other for other in by_muon)]
        adam = torch.optim.Adam(by_adam, betas=(0.9, 0.99))
        adam.register_step_pre_hook(self._clip_gradients)
        self.optimizers: list[torch.optim.Optimizer] = [adam]
        self.parts = {"model": self.model, "optimizer": adam}
        if by_muon:
            self.parts["muon"] = muon = Muon(by_muon, options.muon_factor)
            self.optimizers.append(muon)

    def _clip_gradients(self, *_: object) -> None:
        """A crop with a real calcification would otherwise outweigh many steps."""
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)

    @staticmethod
    def _example(crop: Crop, rng: np.random.Generator) -> _Example:
        pixels, speckled = crop.pixels, []
        for spacing in _SPECK_SPACINGS:
            marked, specks = add_specks(
                pixels, grid_places(pixels.shape, spacing, rng), crop.pixel_mm, soft_ellipse, rng
            )
            peaks = np.zeros(pixels.shape, np.float16)
            for speck in specks:
                peaks[speck.row, speck.column] = speck.peak
            speckled.append((reduce(marked), (marked - pixels).astype(np.float16), peaks))
        small = reduce(pixels)
        return _Example(crop, small, float(np.mean((resize_bicubic(small) - pixels) ** 2)) + 1e-7, speckled)

    def _sample(self, rng: np.random.Generator, group: list[_Example]) -> list[np.ndarray]:
        example, side = group[rng.integers(len(group))], self.options.patch
        marked, added, peaks = example.speckled[rng.integers(len(example.speckled))]
        top, left = (int(rng.integers(length - side + 1)) for length in marked.shape)
        small = np.s_[top : top + side, left : left + side]
        large = tuple(
            slice(FACTOR * (cut.start + PROJECTION_REACH), FACTOR * (cut.stop - PROJECTION_REACH))
            for cut in small
        )
        sharp = example.crop.pixels
        row, column = (int(rng.integers(length - side + 1)) for length in sharp.shape)
        native = sharp[row : row + side, column : column + side]
        turns, mirror = int(rng.integers(4)), int(rng.choice((-1, 1)))
        parts = (example.small[small], marked[small], native, sharp[large], added[large], peaks[large])
        # In units of bicubic's error, as a mean of PSNRs is. The network is blind to that scale.
        unit = np.float32(example.bicubic_error**-0.5)
        return [np.rot90(part, turns)[None, ::mirror].astype(np.float32) * unit for part in parts]

    def step(self, index: int, rng: np.random.Generator) -> dict[str, float]:
        options, names = self.options, list(self.groups)
        groups = [names[(index + n) % len(names)] for n in range(options.batch)]
        drawn = zip(*(self._sample(rng, self.groups[group]) for group in groups), strict=True)
        plain, marked, native, sharp, added, peaks = (
            torch.from_numpy(np.stack(part)).to(self.device) for part in drawn
        )
        native = native[: (options.batch + 1) // 2]
        results = self.model.with_rough_edges(torch.cat([plain, marked, native]))
        restored, restored_marked, enlarged = results.split(options.batch)
        gained = restored_marked - restored

        def by_group(digital: float) -> Tensor:
            return torch.tensor(
                [digital if group == "digital" else 1.0 for group in groups], device=self.device
            )

        losses = {
            "mse": (
                (restored - sharp).square().mean(dim=(1, 2, 3)) * by_group(options.digital_weight)
            ).mean(),
            "speck": functional.mse_loss(gained, added),
            "peak": _peak_error(gained, peaks, by_group(options.digital_peak_weight)),
            "native": functional.mse_loss(
                enlarged, functional.pixel_shuffle(self.model.projection(native), FACTOR)
            ),
        }
        weights = (1.0, options.speck_weight, options.peak_weight, options.native_weight)
        for optimizer in self.optimizers:
            set_rate(optimizer, options.learning_rate * warm_cosine(index, self.steps))
        total = torch.stack(
            [weight * loss for weight, loss in zip(weights, losses.values(), strict=True)]
        ).sum()
        self.descend(total, *self.optimizers)
        return {name: loss.item() for name, loss in losses.items()}

    def start_from(self, weights: Weights) -> None:
        fill(self.model, weights)

    def _enlarger(self) -> Enlarger:
        return on_cpu(Weights("detailnet", self.publish(0)[1], tensors_of(self.model), {}))

    def sample(self, index: int) -> np.ndarray:
        example = next(iter(self.groups.values()))[0]
        small, added, _ = example.speckled[0]
        return np.hstack(
            [
                resize_bicubic(small),
                enlarge_whole(self._enlarger(), small),
                example.crop.pixels + added,
            ]
        )

    def publish(self, index: int) -> tuple[nn.Module, dict[str, Any]]:
        return self.model, {"features": self.options.features, "layers": self.options.layers}

    def validate(self, network: nn.Module) -> dict[str, float]:
        """No one score can weigh these against each other, so the last network is the one kept."""
        scores = {}
        for group in dict.fromkeys(crop.group for crop in self.split.validation):
            crops = [crop for crop in self.split.validation if crop.group == group]
            ours, bicubic = (
                {name: float(np.nanmean([case[name] for case in cases])) for name in cases[0]}
                for enlarger in (self._enlarger(), load_enlarger("bicubic"))
                for cases in [[score_crop(crop, enlarger)[0] for crop in crops]]
            )
            scores[f"{group}_gain"] = ours["psnr"] - bicubic["psnr"]
            scores[f"{group}_peak_ratio"] = ours["peak_error"] / bicubic["peak_error"]
            scores |= {f"{group}_{name}": ours[name] for name in ("native_outliers", "invented_specks")}
        return scores


def _peak_error(gained: Tensor, peaks: Tensor, weights: Tensor) -> Tensor:
    """The mean relative error of the highest value near each speck that lies clear of the patch's edge."""
    sample, _, row, column = torch.nonzero(peaks[..., 3:-3, 3:-3], as_tuple=True)
    near = torch.arange(7, device=peaks.device)
    heights = gained[
        sample[:, None, None], 0, row[:, None, None] + near[:, None], column[:, None, None] + near
    ]
    errors = (heights.flatten(1).amax(dim=1) / peaks[sample, 0, row + 3, column + 3] - 1).abs()
    return (errors * weights[sample]).sum() / max(1, len(errors))
