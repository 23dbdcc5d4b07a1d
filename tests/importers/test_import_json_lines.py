"""JSON Lines as people save them."""

import json

import pytest
from exports import BLANK

import tfpicpac as tp

IMAGES = {"a.png": BLANK, "b.png": BLANK}
ROWS = [{"file_name": "a.png", "label": "dog"}, {"file_name": "b.png", "label": "cat"}]
A, B = map(json.dumps, ROWS)
FORMS = {
    "an array": json.dumps(ROWS),
    "an indented array": json.dumps(ROWS, indent=2),
    "an array longer than what is peeked at": json.dumps([ROWS[0], ROWS[1] | {"note": "x" * 100_000}], indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "a comma after each line": f"{A},\n{B},\n",
}


@pytest.mark.parametrize("source", ["", "metadata.jsonl"])
@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_labels(imported, text, source):
    found = imported(IMAGES | {"metadata.jsonl": text}, source)
    assert {r.filename: found.db.classes[r.label] for r in found.records} == {"a.png": "dog", "b.png": "cat"}


def test_an_array_holds_objects_too(imported):
    rows = [{"file_name": "a.png", "objects": {"bbox": [[1, 2, 3, 4]], "categories": ["cat"]}}]
    found = imported({"a.png": BLANK, "metadata.jsonl": json.dumps(rows, indent=2)})
    assert found.boxes == {"a.png": [("cat", 1, 2, 4, 6)]}


@pytest.mark.parametrize("source", ["", "metadata.jsonl"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{A[:-1]},}}\n{B}", "line 1 is not valid JSON; remove the comma before its }"),
        (f"{A}\n\n{B[:-1]}, }}", "line 3 is not valid JSON; remove the comma before its }"),
        (f"{A}\n{B}".replace('"', "'"), r"line 1 is not valid JSON \(Expecting property name"),
        (f"{A}\n{B[:-1]}", "line 2 is not valid JSON"),
        (f"[{A},\n{B},", "may be cut short"),
        ('["a.png", "dog"]\n["b.png", "cat"]', "line 1 must be a JSON object"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(imported, text, cause, source):
    with pytest.raises(tp.DataError, match=cause):
        imported(IMAGES | {"metadata.jsonl": text}, source)
