import pytest

from tfpicpac._looking import text


@pytest.fixture
def written(monkeypatch):
    """The texts that are drawn."""
    texts, write = [], text.write
    monkeypatch.setattr(text, "write", lambda canvas, line, *rest: (texts.append(line), write(canvas, line, *rest)))
    return texts
