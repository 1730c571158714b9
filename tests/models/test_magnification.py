import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits
from torch.nn import functional

from engine import CancelledError, InputError, Roi, WeightsError, magnify, magnify_roi, open_image
from engine.datasets.rois import read_crops
from engine.evaluation.calcifications import bright_outliers, invented_specks
from engine.evaluation.magnification import enlarge_whole
from engine.evaluation.metrics import psnr
from engine.evaluation.roi_check import check_roi, compare, reduce
from engine.magnification import on_torch
from engine.magnification.cores import run_on_cores
from engine.magnification.detailnet_network import DetailNet
from engine.magnification.following import follow
from engine.magnification.methods import NAMES, NETWORKS
from engine.magnification.srcnn_network import Srcnn
from engine.weights.file import Weights, read_weights, weights_path, write_weights
from engine.weights.modules import for_inference, tensors_of

from samples import small_breasts, write_dicom

NOISE = np.random.default_rng(0).random((150, 301), np.float32)


def test_magnifying_on_a_cpu_loads_neither_torch_nor_qt():
    script = f"""
import engine, sys
for method in {list(NAMES)}:
    engine.magnify([[0.5]], method, device="cpu")
assert not {{"torch", "PySide6"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("method", "options"), [("nearest", {}), ("bilinear", {}), ("bicubic", {"antialias": True})]
)
def test_interpolations_are_torchs(method, options):
    pixels = np.tile(NOISE, (4, 2))  # more than one tile
    expected = functional.interpolate(
        torch.from_numpy(pixels)[None, None], scale_factor=4, mode=method, **options
    )
    assert np.abs(magnify(pixels, method) - expected[0, 0].clamp(0, 1).numpy()).max() < 1e-4


def test_srcnn_is_the_plain_forward_pass_without_seams():
    network = for_inference(Srcnn(), read_weights(weights_path("srcnn")), "cpu")
    assert sum(parameter.numel() for parameter in network.parameters()) == 8129
    padded = torch.from_numpy(np.pad(NOISE, 4, mode="edge"))[None, None]
    plain = network(functional.interpolate(padded, scale_factor=4, mode="bicubic", antialias=True))
    assert np.abs(magnify(NOISE, "srcnn") - plain[0, 0, 10:-10, 10:-10].clamp(0, 1).numpy()).max() < 1 / 4096


@pytest.mark.parametrize("method", NETWORKS)
@settings(max_examples=12)
@given(st.integers(1, 150), st.integers(1, 301))
def test_the_cpu_form_of_a_network_equals_the_one_for_gpus(method, rows, columns):
    defined = getattr(on_torch, method)(read_weights(weights_path(method)), "cpu")
    pixels = NOISE[:rows, :columns]
    assert np.abs(magnify(pixels, method, device="cpu") - enlarge_whole(defined, pixels)).max() < 2e-5


@pytest.mark.parametrize(("features", "layers"), [(24, 4), (16, 3), (5, 0)])
def test_detailnet_weights_of_any_size_run_on_a_cpu(tmp_path, features, layers):
    torch.manual_seed(0)
    network = DetailNet(features, layers)
    torch.nn.init.normal_(network.last, std=0.05)
    weights = Weights("detailnet", {"features": features, "layers": layers}, tensors_of(network), {})
    write_weights(tmp_path / "w", weights)
    result = magnify(NOISE, "detailnet", weights=tmp_path / "w", device="cpu")
    assert np.abs(result - enlarge_whole(on_torch.detailnet(weights, "cpu"), NOISE)).max() < 2e-5


@pytest.mark.parametrize(("method", "layer"), [("srcnn", "map.weight"), ("detailnet", "hidden.0")])
def test_weights_of_another_shape_are_refused(tmp_path, method, layer):
    weights = read_weights(weights_path(method))
    weights.tensors[layer] = weights.tensors[layer][:-1]
    write_weights(tmp_path / "w", weights)
    with pytest.raises(WeightsError, match="do not fit"):
        magnify(NOISE, method, weights=tmp_path / "w")


def test_detailnet_weights_with_a_layer_to_spare_are_refused(tmp_path):
    weights = read_weights(weights_path("detailnet"))
    weights.config["layers"] -= 1
    write_weights(tmp_path / "w", weights)
    with pytest.raises(WeightsError, match="do not fit"):
        magnify(NOISE, "detailnet", weights=tmp_path / "w")


def test_magnifying_leaves_the_threads_of_blas_as_they_were():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(magnify, [NOISE[:99, :99]] * 6))
        assert threadpool_info() == before


@pytest.mark.parametrize("method", NAMES)
@settings(max_examples=8)
@given(st.integers(1, 40), st.integers(1, 301))
def test_any_size_and_layout(method, rows, columns):
    result = magnify(NOISE[:rows, :columns][::-1].T.astype(np.float64), method)
    assert (result.shape, result.dtype) == ((4 * columns, 4 * rows), np.float32)
    assert 0 <= result.min() <= result.max() <= 1


@pytest.mark.parametrize("method", NAMES)
def test_a_finding_looks_the_same_wherever_the_border_falls(mlo, method):
    outer, inner = Roi(400, 2500, 300, 90), Roi(611, 2533, 37, 21)
    assert (
        np.abs(
            magnify_roi(mlo, outer, method)[inner.within(outer, 4)] - magnify_roi(mlo, inner, method)
        ).max()
        < 1e-5
    )


@pytest.mark.parametrize("method", NAMES)
def test_following_a_roi_equals_computing_it_afresh(mlo, method):
    moved = follow(mlo, Roi(410, 2490, 70, 50), method, previous=follow(mlo, Roi(400, 2500, 50, 50), method))
    assert np.abs(moved.levels.astype(int) - follow(mlo, moved.roi, method).levels).max() <= 1


def test_a_tile_is_windowed_like_its_parent(tmp_path):
    about = {
        "PhotometricInterpretation": "MONOCHROME1",
        "WindowCenter": 2500,
        "WindowWidth": 900,
        "VOILUTFunction": "SIGMOID",
    }
    image = open_image(write_dicom(tmp_path / "a.dcm", 4095 - small_breasts()[0, "MLO"], **about))
    roi = Roi(20, 200, 40, 30)
    assert np.allclose(
        image.windowed(magnify_roi(image, roi, "nearest"))[::4, ::4], image.display()[roi.slices], atol=1e-4
    )


@pytest.mark.parametrize("method", NETWORKS)
def test_networks_beat_bicubic_on_a_patient_they_never_saw(mlo, method):
    assert not read_weights(weights_path(method)).has_seen(mlo.header.patient.id)
    roi = Roi(300, 2400, 384, 384)
    assert check_roi(mlo, roi, method).psnr > check_roi(mlo, roi, "bicubic").psnr + 0.1


@pytest.mark.parametrize("method", NETWORKS)
def test_networks_treat_every_depth_and_brightness_alike(method):
    pixels = 0.4 + 0.2 * NOISE[:60, :60]
    assert np.abs((magnify(pixels / 16 + 0.3, method) - 0.3) * 16 - magnify(pixels, method)).max() < 1e-3
    assert np.abs(magnify(np.full((20, 20), 0.7), method) - 0.7).max() < 1e-5


def test_detailnet_reduces_to_its_input(mlo):
    small = mlo.values((300, 2400, 200, 200))
    assert psnr(reduce(magnify(small, "detailnet")), small) > 60


@pytest.mark.parametrize("method", NETWORKS)
def test_the_gain_on_the_test_fold(data, method):
    crops = [crop for crop in read_crops(data / "rois", []) if crop.fold == 1]
    for group in ("film", "digital"):
        originals = [crop.pixels for crop in crops if crop.group == group][::3]
        gains = [
            np.subtract(*(compare(magnify(reduce(each), m), each).psnr for m in (method, "bicubic")))
            for each in originals
        ]
        assert np.mean(gains) > 0.25


def test_the_speck_counts_notice_a_speck():
    tissue = 0.5 + 0.02 * np.random.default_rng(1).standard_normal((128, 128), np.float32)
    marked = tissue.copy()
    marked[60:63, 60:63] += 0.2
    assert [bright_outliers(tissue), bright_outliers(marked)] == [0, 1]
    assert [invented_specks(marked, tissue), invented_specks(marked, marked)] == [1, 0]


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.zeros((0, 4)), "empty"),
        (np.zeros((2, 2, 3)), "2D"),
        ([[np.nan]], "finite"),
        ([[255]], r"\[0, 1\]"),
        (np.broadcast_to(0.0, (9000, 9000)), "limit"),
    ],
)
def test_bad_arrays(pixels, cause):
    with pytest.raises(InputError, match=cause):
        magnify(pixels)


@pytest.mark.parametrize("roi", [(-1, 0, 5, 5), (2840, 0, 9, 9), (0, 0, 0, 5), (0.5, 0, 5, 5)])
def test_bad_rois_name_the_file(mlo, roi):
    with pytest.raises(InputError, match=r"1-131\.dcm: .*ROI"):
        magnify_roi(mlo, roi)


@pytest.mark.parametrize("failing", range(4))
def test_a_tile_that_fails_on_any_thread_fails_the_whole(failing):
    def work(tile):
        time.sleep(0.01)  # so that every thread gets a turn
        if tile == failing:
            raise MemoryError

    with pytest.raises(MemoryError):
        run_on_cores(work, range(4), lambda done: None)


def test_progress_and_cancel():
    cancel, seen = threading.Event(), []
    with pytest.raises(CancelledError):
        magnify(
            np.tile(NOISE, (4, 2)),
            cancel=cancel,
            progress=lambda done: (seen.append(done), done and cancel.set()),
        )
    assert len(seen) == 2 and 0 == seen[0] < seen[1] < 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: None, "missing"),
        (lambda content: content[:-99], "damaged"),
        (lambda content: content[:-9] + b"different", "checksum"),
        (lambda content: weights_path("crgan").read_bytes(), "for crgan, not srcnn"),
        (lambda content: content.replace(b'format\\": 1', b'format\\": 9'), "newer"),
    ],
)
def test_bad_weights_never_fall_back(tmp_path, damage, cause):
    if content := damage(weights_path("srcnn").read_bytes()):
        (tmp_path / "w.safetensors").write_bytes(content)
    with pytest.raises(WeightsError, match=rf"w\.safetensors: .*{cause}"):
        magnify(NOISE, weights=tmp_path / "w.safetensors")
