"""The installed wheel. tests/wheel/run prepares the environment that these need."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pixels
import pytest
import tensorflow as tf
from PIL import Image

import tfpicpac as tp

FROM_SOURCE = Path(os.environ["FROM_SOURCE"])
WHEEL = importlib.metadata.distribution("tfpicpac")
LIBRARIES = {file.name: file.locate().resolve() for file in WHEEL.files if ".so" in file.suffixes}


def test_the_ops_are_the_wheels_and_tensorflow_is_not_in_it():
    assert LIBRARIES["libtfpicpac_ops.so"].parent == Path(tp.__file__).resolve().parent
    assert not any("tensorflow" in name for name in LIBRARIES)


@pytest.mark.parametrize("name", pixels.FILES)
def test_each_format_decodes_as_in_pillow(name):
    (image,) = tp.dataset([str(FROM_SOURCE / name)], outputs="images", batch_size=None, dtype="uint8")
    np.testing.assert_array_equal(image, Image.open(FROM_SOURCE / name).convert("RGB"))


def test_the_cores_errors_are_caught_by_both_front_ends(tmp_path):
    """Each of the three libraries has its own copy of the C++ runtime."""
    bad = tmp_path / "bad.jpg"
    bad.write_bytes(b"\xff\xd8\xff")
    with pytest.raises(tp.DataError, match="JPEG"):
        tp._core.codecs.decode(bad.read_bytes())
    with pytest.raises(tf.errors.DataLossError, match="JPEG"):
        tp.Preprocess([tp.transforms.Resize(8)])(tf.constant([bad.read_bytes()]))


def test_a_seed_gives_the_pixels_of_the_source_build():
    np.testing.assert_array_equal(pixels.augmented(FROM_SOURCE), np.load(FROM_SOURCE / "augmented.npy"))


def test_libjpeg_has_simd():
    (libjpeg,) = (path for name, path in LIBRARIES.items() if name.startswith("libjpeg"))
    assert b"JSIMD_FORCENONE" in libjpeg.read_bytes()  # the switch that only such a build has


def test_no_codec_of_tensorflow_opencv_or_the_system_is_called():
    program = [sys.executable, "-c", "import tensorflow, cv2, tfpicpac"]
    log = subprocess.run(program, env=os.environ | {"LD_DEBUG": "bindings"}, capture_output=True, text=True, check=True)
    bindings = re.findall(r"binding file (\S+) \[0\] to (\S+) \[0\]: normal symbol `(\w+)'", log.stderr)
    # SciPy has a module named _core too, so whole paths are compared.
    users = {user for user in {user for user, _, _ in bindings} if Path(user).resolve() in LIBRARIES.values()}
    ours = {(Path(user).name, Path(owner).name, symbol) for user, owner, symbol in bindings if user in users}
    assert {user for user, _, _ in ours} == LIBRARIES.keys()
    runtime = re.compile(r"(lib)?python|ld-linux|lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so")
    foreign = {symbol for _, owner, symbol in ours if owner not in LIBRARIES and not runtime.match(owner)}
    assert [symbol for symbol in sorted(foreign) if not re.match("TF_|_Z(N?K?St|T[ISV]N?St)", symbol)] == []


def test_licences_are_installed():
    assert "Apache License" in WHEEL.read_text("licenses/LICENSE")
    notices = WHEEL.read_text("licenses/THIRD-PARTY-NOTICES.txt")
    for holder in ("Thomas G. Lane", "PNG Reference", "Adler", "Biggers", "Leffler", "Raymond", "Intel", "Jakob"):
        assert holder in notices
    assert "GCC RUNTIME LIBRARY EXCEPTION" in notices


def test_a_type_checker_sees_every_public_name(tmp_path):
    modules = [tp, tp.transforms, tp.targets, tp.tools, tp.map_back]
    names = [f"{module.__name__}.{name}" for module in modules for name in module.__all__]
    mistakes = ["tfpicpac.dataset('a.db', batch_size='32')", "tfpicpac.datset", "tfpicpac.Database('a.db').lenght"]
    lines = ["import tfpicpac", *(f"reveal_type({name})" for name in names), *mistakes]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", Path(sys.prefix, "mypy-cache"), "user.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    types = dict(zip(names, re.findall(r'Revealed type is "(.*)"', report), strict=True))
    assert [name for name in names if types[name] == "Any"] == []
    assert [lines[int(number) - 1] for number in re.findall(r"user.py:(\d+): error", report)] == mistakes
