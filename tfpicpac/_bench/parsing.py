"""Transforms from the text of a command line. Nothing in it is run."""

import ast
from typing import Any

from tfpicpac import transforms
from tfpicpac.transforms import Transform

_EXAMPLE = "RandomResizedCrop(224), RandomFlip()"


def parse_transforms(text: str) -> list[Transform]:
    """The text is what stands in a Python list: calls of transforms, with or without "T.", on plain values."""
    try:
        value = _value(ast.parse(f"[{text.strip()}\n]", mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"cannot read the transforms {text!r:.200}; write them as in {_EXAMPLE!r}") from None
    steps = value[0] if len(value) == 1 and isinstance(value[0], list) else value
    if not all(isinstance(step, Transform) for step in steps):
        raise ValueError(f"{text!r:.200} is not a list of transforms; write them as in {_EXAMPLE!r}")
    return steps


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List):
        return [_value(item) for item in node.elts]
    if isinstance(node, ast.Tuple):
        return tuple(_value(item) for item in node.elts)
    if isinstance(node, ast.Call):
        return _call(node)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):  # as in ratio=(3/4, 4/3)
        top, bottom = _value(node.left), _value(node.right)
        if isinstance(top, int | float) and isinstance(bottom, int | float) and bottom:
            return top / bottom
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise ValueError(
            f"{ast.unparse(node)!r:.80} is neither a plain value nor a call such as RandomFlip()"
        ) from None


def _call(node: ast.Call) -> Transform:
    name = ast.unparse(node.func).rpartition(".")[2]
    names = [known for known in transforms.__all__ if known != "Transform"]
    if name not in names:
        raise ValueError(f"there is no transform {name!r:.80}; choose from {', '.join(names)}")
    try:
        keywords = {str(keyword.arg): _value(keyword.value) for keyword in node.keywords}
        return getattr(transforms, name)(*map(_value, node.args), **keywords)
    except TypeError as error:
        raise ValueError(f"{ast.unparse(node):.200}: {error}") from None
