"""Transforms from text, for commands and the explorer. The text is parsed, and never run."""

import ast
import difflib
import math
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import _TYPES, Transform, as_steps

_MAX_LENGTH = 4000
_EXAMPLE = "RandomResizedCrop(224), RandomFlip()"


def parse_transforms(text: str, largest: float = math.inf) -> list[Transform]:
    """Takes them as in Python, with or without `T.` and the brackets. A number above `largest` is refused."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"the transforms take {len(text):,} characters, over the limit of {_MAX_LENGTH:,}")
    try:
        listed = _value(ast.parse(f"[{text}\n]", mode="eval").body, largest)
    except (SyntaxError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "too deeply nested")
        raise ValueError(f"cannot read the transforms ({reason}); write them as in: {_EXAMPLE}") from None
    return list(as_steps("transforms", listed[0] if len(listed) == 1 else listed))


def _value(node: ast.expr, largest: float) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) > largest:
            raise ValueError(f"numbers in a preview may be at most {largest:,}")
        case ast.Constant():
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            return -_value(node.operand, largest)
        case ast.BinOp(ast.Constant(int() | float() as top), ast.Div(), ast.Constant(int() | float() as bottom)) if (
            bottom and max(top, bottom) < 1e38
        ):
            return _value(ast.Constant(top / bottom), largest)
        case ast.List() | ast.Tuple():
            return [_value(item, largest) for item in node.elts]
        case ast.Dict() if all(isinstance(key, ast.Constant) for key in node.keys):
            return [(key.value, _value(item, largest)) for key, item in zip(node.keys, node.values, strict=True)]  # type: ignore[union-attr]
        case ast.Call(func=ast.Name(id="range"), args=[_, _] | [_, _, _], keywords=[]):
            return range(*(check.integer("each number of a range", _value(end, largest)) for end in node.args))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="T"), attr=name)):
            return _transform(name, node, largest)
    raise ValueError(f"{ast.unparse(node)!r:.80} is neither a transform nor a plain value; write as in: {_EXAMPLE}")


def _transform(name: str, call: ast.Call, largest: float) -> Transform:
    known = [known for known in _TYPES if not known.startswith("_")]
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(sorted(known))}"
        raise ValueError(f"there is no transform {name!r:.80}; {advice}")
    arguments = [_value(argument, largest) for argument in call.args]
    keywords = {keyword.arg or "**": _value(keyword.value, largest) for keyword in call.keywords}
    try:
        return _TYPES[name](*arguments, **keywords)
    except TypeError as error:
        raise ValueError(str(error).replace(".__init__", "")) from None
