"""Transforms from text, for commands and the explorer. The text is parsed, and never run."""

import ast
import inspect
import math
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.terminal import nearest
from tfpicpac.transforms._base import _TYPES, Transform, as_steps

_MAX_LENGTH = 4000
_EXAMPLE = "RandomResizedCrop(224), RandomFlip()"


def parse_transforms(text: str, largest: float = math.inf) -> list[Transform]:
    """Takes them as in Python, with or without `T.` and the brackets. A number above `largest` is refused."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"the transforms take {len(text):,} characters, over the limit of {_MAX_LENGTH:,}")
    try:
        tree = ast.parse(f"[{text}\n]", mode="eval").body
        for item in getattr(tree, "elts", ()):
            if isinstance(item, ast.Name):
                raise _bare_word(item.id, is_step=True)
        listed = _value(tree, largest)
    except (SyntaxError, RecursionError, MemoryError) as error:
        reason = _syntax_fault(text, error) if isinstance(error, SyntaxError) else "too deeply nested"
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
        case ast.Call(func=ast.Attribute(value=ast.Name() | ast.Attribute() as prefix, attr=name)):
            raise ValueError(
                f"leave out {ast.unparse(prefix) + '.'!r:.80}, and write {_type_named(name).__name__}(...)"
            )
        case ast.Name(id=word) | ast.Attribute(value=ast.Name(id="T"), attr=word):
            raise _bare_word(word, is_step=False)
    raise ValueError(f"{ast.unparse(node)!r:.80} is neither a transform nor a plain value; write as in: {_EXAMPLE}")


def _transform(name: str, call: ast.Call, largest: float) -> Transform:
    kind = _type_named(name)
    signature = inspect.signature(kind)
    takes = f"it takes {', '.join(signature.parameters) or 'none'}"
    for keyword in call.keywords:
        if keyword.arg not in signature.parameters:
            close = nearest(keyword.arg or "", signature.parameters)
            advice = f"did you mean {close}?" if close else takes
            raise ValueError(f"{name} has no argument {keyword.arg or '**'!r:.80}; {advice}")
    arguments = [_value(argument, largest) for argument in call.args]
    keywords = {str(keyword.arg): _value(keyword.value, largest) for keyword in call.keywords}
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise ValueError(f"{name}: {error}; {takes}") from None
    try:
        return kind(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        raise ValueError(str(error) if name in str(error) else f"{name}: {error}") from None


def _known() -> list[str]:
    return sorted(name for name in _TYPES if not name.startswith("_"))


def _type_named(name: str) -> type[Transform]:
    if name not in _known():
        close = nearest(name, _known())
        advice = f"did you mean {close}?" if close else f"choose from {', '.join(_known())}"
        raise ValueError(f"there is no transform {name!r:.80}; {advice}")
    return _TYPES[name]


def _bare_word(word: str, is_step: bool) -> ValueError:
    """Returns the error for a name that is not called. `is_step` tells that only a transform can stand there."""
    if constant := {"true": "True", "false": "False", "none": "None", "null": "None"}.get(word.lower()):
        return ValueError(f"{word!r} is no value; did you mean {constant}?")
    if is_step or word[0].isupper():
        return ValueError(f"{word} lacks its brackets; write {_type_named(word).__name__}()")
    return ValueError(f'{word!r:.80} is no value, since there are no variables here; for text, write "{word:.80}"')


def _syntax_fault(text: str, error: SyntaxError) -> str:
    """Says what is wrong in the text, and not in the brackets that were put around it."""
    if "parenthesis" in error.msg or "unmatched" in error.msg or "never closed" in error.msg:
        try:
            ast.parse(" ".join(text.split()), mode="eval")
        except SyntaxError as plain:
            return plain.msg
    line = (error.text or "").rstrip()
    place = line[max((error.offset or 1) - 1, line.startswith("[")) :]
    return f"{error.msg.split(' (detected')[0]}, at {place[:40]!r}" if place.strip("] ") else error.msg
