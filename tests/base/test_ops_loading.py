"""What a user is told when the ops do not load."""

import pytest
import tensorflow as tf

from tfpicpac._base import custom_ops


def failure_to_load(path, monkeypatch):
    monkeypatch.setattr(custom_ops, "_PATH", path)
    with pytest.raises(ImportError) as caught:
        custom_ops.library.__wrapped__()
    return str(caught.value)


def test_ops_for_another_tensorflow_name_both_versions_and_the_fix(tmp_path, monkeypatch):
    library = custom_ops._PATH.read_bytes()
    built = library.partition(b"libtfpicpac_ops-tensorflow-")[2].partition(b".so\0")[0].decode()
    assert built.startswith("2.")
    # This copy needs a function that the installed TensorFlow lacks.
    (tmp_path / "ops.so").write_bytes(library.replace(b"TF_NewOpDefinitionBuilder", b"TF_OldOpDefinitionBuilder"))
    monkeypatch.setattr(tf, "__version__", "2.99.0")
    message = failure_to_load(tmp_path / "ops.so", monkeypatch)
    assert f"built with TensorFlow {built}," in message and "installed TensorFlow 2.99.0" in message
    assert "undefined symbol: TF_OldOpDefinitionBuilder" in message
    assert f"pip install tensorflow=={built}\n" in message and "--no-build-isolation ." in message


def test_missing_ops_are_called_missing(tmp_path, monkeypatch):
    message = failure_to_load(tmp_path / "ops.so", monkeypatch)
    assert "missing" in message and tf.__version__ in message and "--force-reinstall" in message
    assert "tensorflow==" not in message
