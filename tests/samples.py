"""Small files made to order."""

import csv
from functools import cache

import cv2
import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmwrite, encaps, uid

import engine
from engine.demo import demo_folder

ENCODERS = {
    uid.JPEGLosslessSV1: lambda p: imagecodecs.jpeg8_encode(p, lossless=True, bitspersample=12),
    uid.JPEGExtended12Bit: lambda p: imagecodecs.jpeg8_encode(p, level=100, bitspersample=12),
    uid.JPEGBaseline8Bit: lambda p: imagecodecs.jpeg8_encode(p, level=100),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda p: imagecodecs.jpeg2k_encode(p, codecformat="j2k", reversible=True),
    uid.HTJ2KLossless: lambda p: imagecodecs.htj2k_encode(p, reversible=True),
}
SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.RLELossless,
    *ENCODERS,
]


def ramp():
    """64 × 48 in 12 bits, with one mark that no flip maps onto itself."""
    pixels = np.linspace(0, 4095, 64 * 48).reshape(64, 48).astype(np.uint16)
    pixels[5:9, 3:15] = 4000
    return pixels


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def code(value, scheme="SCT", **more):
    return item(
        CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning="text that must not matter", **more
    )


def lut(first, entries, bits=12, **more):
    table = item(**more)
    table.add_new("LUTDescriptor", "US", [len(entries) % 65536, first % 65536, bits])
    table.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return table


def write_dicom(path, pixels=None, syntax=uid.ExplicitVRLittleEndian, cut=None, preamble=True, **attributes):
    """A left MLO of patient A, unless told otherwise; None removes an attribute."""
    pixels = ramp() if pixels is None else pixels
    frames = pixels if pixels.ndim == 3 else pixels[None]
    bits = attributes.get("BitsStored", 12 if pixels.itemsize == 2 else 8)
    defaults = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.3.4",
        "StudyDate": "20200102",
        "PatientID": "A",
        "PatientName": "Sample^A",
        "Modality": "MG",
        "ImageLaterality": "L",
        "ViewPosition": "MLO",
        "PatientOrientation": ["A", "F"],
        "Rows": frames.shape[1],
        "Columns": frames.shape[2],
        "NumberOfFrames": len(frames) if len(frames) > 1 else None,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
    }
    dataset = item(**{key: value for key, value in (defaults | attributes).items() if value is not None})
    for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit"):
        if keyword in dataset:
            dataset[keyword].VR = "US"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    if syntax in ENCODERS:
        dataset.add_new(
            "PixelData", "OB", encaps.encapsulate([bytes(ENCODERS[syntax](frame)) for frame in frames])
        )
    elif syntax == uid.RLELossless:
        dataset.compress(syntax, pixels, encoding_plugin="pydicom", generate_instance_uid=False)
    else:
        order = ">" if syntax == uid.ExplicitVRBigEndian else "<"
        dataset.add_new("PixelData", "OW", pixels.astype(pixels.dtype.newbyteorder(order)).tobytes())
    if cut:
        frame = next(encaps.generate_frames(dataset.PixelData, number_of_frames=1))
        dataset.PixelData = encaps.encapsulate([frame[: int(len(frame) * cut)]])
    path.parent.mkdir(parents=True, exist_ok=True)
    if not preamble:
        dataset.file_meta = FileMetaDataset()
    dcmwrite(
        path,
        dataset,
        enforce_file_format=preamble,
        **({} if preamble else {"implicit_vr": True, "little_endian": True}),
    )
    return path


@cache
def small_breasts():
    """The demo's eight views, chest wall left, 400 px high and in 12 bits."""
    views = {}
    for number, study in enumerate(engine.open_studies(demo_folder())):
        for side in "LR":
            for view in ("MLO", "CC"):
                pixels = study[side, view].preview(800)[:, :: 1 if side == "L" else -1]
                views[2 * number + (side == "R"), view] = (
                    4095 * cv2.resize(pixels, (260, 400), interpolation=cv2.INTER_AREA)
                ).astype(np.uint16)
    return views


def with_text(pixels, text):
    """Burnt into the air beside one of the `small_breasts`."""
    mask = cv2.putText(np.zeros(pixels.shape, np.uint8), text, (175, 200), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    return np.where(mask > 127, np.uint16(4000), pixels)


def write_study(folder, patient="A", breast=0, sides="LR", views=("MLO", "CC"), **attributes):
    for side in sides:
        for view in views:
            pixels = small_breasts()[(breast + (side == "R")) % 4, view]
            own = {
                "PatientID": patient,
                "PatientName": f"Sample^{patient}",
                "StudyInstanceUID": uid.generate_uid(entropy_srcs=[str(folder)]),
                "ImageLaterality": side,
                "ViewPosition": view,
                "PatientOrientation": ["A", "F" if view == "MLO" else "R" if side == "L" else "L"],
                "ImagerPixelSpacing": [0.5, 0.5],
            }
            write_dicom(folder / f"{side}{view}.dcm", pixels, **own | attributes)
    return folder


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_collection(folder, patients=6):
    """Studies and their manifest. Every other woman has a simulated truth of 1, and each image has a box."""
    rows = [["path", "patient", "laterality", "view", "truth", "x", "y", "width", "height", "density"]]
    for number in range(patients):
        name = f"woman{number}"
        write_study(folder / name, name, number, sides="L")
        rows += [
            [f"{name}/L{view}.dcm", name, "L", view, number % 2, 30, 210, 32, 32, 1 + number % 4]
            for view in ("MLO", "CC")
        ]
    return write_csv(folder / "manifest.csv", rows)
