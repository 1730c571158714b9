import json
import socket
import subprocess
import time
import urllib.error
import urllib.request

import cv2
import numpy as np
import pydicom
import pytest

from engine import Roi, open_image, open_study
from engine.export.figure import Panel, encode_figure
from engine.images.mark_store import MarkStore, SavedMark
from engine.images.marks import Mark
from engine.tables import read_table
from engine.weights.file import read_weights, weights_path

from samples import small_breasts, with_text, write_dicom, write_study


@pytest.fixture
def exported(cli, tmp_path):
    about = {
        "SpecificCharacterSet": "ISO_IR 100",
        "PatientName": "Müller^Zoë",
        "KVP": 28,
        "LossyImageCompression": "01",
        "PixelPaddingValue": 0,
        "InstitutionName": "Somewhere",
    }
    source = write_study(tmp_path, **about) / "RMLO.dcm"
    cli("synthesize", source, "-o", tmp_path / "cc.dcm")
    cli("magnify", source, "--roi", "200,200,50,40", "-o", tmp_path / "tile.dcm")
    return source, tmp_path / "cc.dcm", tmp_path / "tile.dcm"


def test_a_computed_dicom_says_what_it_is(exported):
    source, cc, tile = map(pydicom.dcmread, exported)
    for written, purpose, model in ((cc, "109100", "tissuewarp"), (tile, "109102", "srcnn")):
        assert (written.SOPClassUID, written.SyntheticData, written.ConversionType) == (
            pydicom.uid.SecondaryCaptureImageStorage,
            "YES",
            "SYN",
        )
        assert (written.PatientName, written.StudyInstanceUID, written.LossyImageCompression) == (
            "Müller^Zoë",
            source.StudyInstanceUID,
            "01",
        )
        assert written.SeriesInstanceUID != source.SeriesInstanceUID and written.ImageType == [
            "DERIVED",
            "SECONDARY",
        ]
        assert (
            written.SeriesDescription.startswith("COMPUTED")
            and "not for diagnosis" in written.SeriesDescription
        )
        assert written.SourceImageSequence[0].ReferencedSOPInstanceUID == source.SOPInstanceUID
        equipment = written.ContributingEquipmentSequence[0]
        assert equipment.PurposeOfReferenceCodeSequence[0].CodeValue == purpose
        assert read_weights(weights_path(model)).sha256 in equipment.ContributionDescription
        assert not any(
            keyword in written
            for keyword in ("KVP", "PixelPaddingValue", "ImagerPixelSpacing", "InstitutionName")
        )
    assert "PixelSpacing" not in cc and tile.PixelSpacing == [0.125, 0.125]


def test_reopened_it_is_computed_and_never_hung(exported, tmp_path):
    (tmp_path / "RCC.dcm").unlink()
    study = open_study(tmp_path)
    assert (len(study.images), study.find("R", "CC"), study.find("R", "MLO").source.name) == (
        5,
        None,
        "RMLO.dcm",
    )
    for path in exported[1:]:
        image = open_image(path)
        assert image.header.is_computed and np.array_equal(image.levels, image.stored)


def test_dciodvfy_finds_no_error(cli, exported, tool, tmp_path, mlo):
    cv2.imwrite(str(tmp_path / "scan.png"), small_breasts()[0, "MLO"])
    cli("synthesize", tmp_path / "scan.png", "--view", "MLO", "-o", tmp_path / "of-png.dcm")
    cli("synthesize", mlo.header.source, "--model", "crgan", "-o", tmp_path / "of-film.dcm")
    for path in (*exported[1:], tmp_path / "of-png.dcm", tmp_path / "of-film.dcm"):
        report = subprocess.run(
            [tool("dciodvfy"), path], capture_output=True, text=True, errors="replace"
        ).stderr
        assert "SCImage" in report
        assert [line for line in report.splitlines() if "Error" in line and "0x001c" not in line] == []


def test_dcmtk_renders_it_as_we_do(exported, tool, tmp_path):
    for path in exported[1:]:
        subprocess.run([tool("dcmj2pnm"), "+Wi", "1", path, tmp_path / "a.pgm"], check=True)
        assert np.abs(cv2.imread(str(tmp_path / "a.pgm"), 0) - 255 * open_image(path).display()).max() <= 1.01


def test_orthanc_files_it_under_the_source_study(exported, tool, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folders = dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(tmp_path / "orthanc"))
    (tmp_path / "orthanc.json").write_text(
        json.dumps({"HttpPort": port, "DicomServerEnabled": False, "RemoteAccessAllowed": False, **folders})
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def store(path):
        for _ in range(100):
            try:
                return json.load(opener.open(f"http://127.0.0.1:{port}/instances", path.read_bytes()))
            except urllib.error.URLError:
                time.sleep(0.2)
        raise AssertionError("Orthanc did not take the file")

    with subprocess.Popen([tool("Orthanc"), tmp_path / "orthanc.json"], stderr=subprocess.DEVNULL) as server:
        try:
            stored = list(map(store, exported))
        finally:
            server.kill()
    assert (
        len({each["ParentStudy"] for each in stored}) == 1
        and len({each["ParentSeries"] for each in stored}) == 3
    )


def test_a_figure_names_the_patient_only_when_asked(cli, tmp_path, monkeypatch):
    from matplotlib.text import Text

    texts, original = [], Text.set_text
    monkeypatch.setattr(
        Text, "set_text", lambda self, text: (texts.append(str(text)), original(self, text))[1]
    )
    source = write_study(tmp_path) / "LMLO.dcm"
    cli("figure", source, "--roi", "10,200,40,40", "-o", tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert {"SRCNN", "5 mm", "COMPUTED 4× · SRCNN · not for diagnosis"} <= set(
        texts
    ) and "Sample" not in "".join(texts)
    cli("figure", source, "--identity", "-o", tmp_path / "a.png")
    assert "Sample A" in "".join(texts) and open_image(tmp_path / "a.png").header.is_computed


def test_a_figure_drops_burnt_in_text_unless_identity_is_asked_for(cli, tmp_path):
    plain = small_breasts()[0, "MLO"]
    for name, text in (("plain", ""), ("named", "JANE")):
        write_dicom(tmp_path / name, with_text(plain, text), WindowCenter=2048, WindowWidth=4096)

    def difference(*options):
        for name in ("plain", "named"):
            arguments = ("--model", "tissuewarp", "-o", tmp_path / f"{name}.png", "--overwrite", *options)
            cli("figure", tmp_path / name, *arguments)
        plain, named = (open_image(tmp_path / f"{name}.png").display() for name in ("plain", "named"))
        return np.abs(plain - named)[:, : plain.shape[1] // 2].max()  # the acquired view

    assert difference() < 0.1 and difference("--identity") > 0.5


def test_a_figures_text_is_not_mathematics():
    assert encode_figure([Panel(np.eye(4), r"$\broken{$")], caption=r"$\frac$").startswith(b"\x89PNG")


def test_rois_export_as_text_and_as_a_manifest(cli, tmp_path, home):
    image = open_image(write_study(tmp_path / "in") / "RMLO.dcm")
    store = MarkStore(home)
    store.put(
        SavedMark.on(image, Mark("roi", name="=cmd()", note="ä, b").covering(image, Roi(200, 210, 20, 10)))
    )
    store.put(SavedMark.on(image, Mark("ruler", name="r").placed(image, (0, 0), (30, 40))))
    cli("rois", tmp_path / "in", "-o", tmp_path / "rois.csv")
    assert ",'=cmd()," in (tmp_path / "rois.csv").read_text("utf-8")
    roi, ruler = read_table(tmp_path / "rois.csv", ["name"])
    assert (roi["name"], roi["note"], roi["x"], roi["measured_area"], ruler["measured_length"]) == (
        "=cmd()",
        "ä, b",
        "200",
        "50",
        "25",
    )
    assert json.loads(cli("prepare", tmp_path / "rois.csv", "-o", tmp_path / "set", "--json"))["rois"] == 1
