"""Writes the reference from the code's signatures and docstrings: python docs/reference/make.py"""

import functools
import importlib
import inspect
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import tfpicpac
from tfpicpac.transforms._base import _TYPES, Transform

HERE = Path(__file__).resolve().parent
WIDTH = 120
MARK = "<!-- Written by make.py from the docstrings. -->"
LABEL_KINDS = ("Boxes, instance masks", "Keypoints", "Segmentation masks", "Targets", "`labels`", "`matrices`")
PROPERTIES = (property, functools.cached_property)


def modules() -> dict[str, ModuleType]:
    """The public modules, by the name of their page. The older loaders have guides, and `help()`."""
    inner = [value for name in tfpicpac.__all__ if inspect.ismodule(value := getattr(tfpicpac, name))]
    return {module.__name__.rpartition(".")[2]: module for module in (tfpicpac, *inner)}


def is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("tfpicpac.")


def members(cls: type) -> dict[str, Any]:
    """Its methods and properties, but not those that a framework defines, such as a Keras layer's `call`."""
    foreign = {name for base in cls.__mro__ if not is_ours(base) for name in vars(base)}
    own = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items() if name not in foreign}
    return {
        name: getattr(cls, name)
        for name, value in own.items()
        if (name == "__call__" or not name.startswith("_"))
        and (inspect.isfunction(value) or isinstance(value, (*PROPERTIES, classmethod, staticmethod)))
    }


def returned_classes(module: ModuleType) -> list[type]:
    """Those that callers receive but never import, such as a report."""
    exported = [getattr(each, name) for each in modules().values() for name in each.__all__]
    importlib.import_module("tfpicpac._looking.statistics")  # otherwise loaded on first use
    known = {
        name: value
        for path, each in sorted(sys.modules.items())
        if path.startswith("tfpicpac.")
        for name, value in vars(each).items()
        if inspect.isclass(value) and is_ours(value) and not name.startswith("_")
    }
    found = {}
    for thing in (getattr(module, name) for name in module.__all__):
        functions = [*members(thing).values(), vars(thing).get("__getitem__")] if inspect.isclass(thing) else [thing]
        for function in filter(inspect.isfunction, functions):
            result = function.__annotations__.get("return")
            result = known.get(result) if isinstance(result, str) else result
            if inspect.isclass(result) and is_ours(result) and not any(result is each for each in exported):
                found[result.__name__] = result
    return [found[name] for name in sorted(found)]


def docstring(thing: Any) -> str:
    """Not an inherited one, nor the one that a dataclass or named tuple makes up."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if inspect.isclass(thing) and text.startswith(f"{thing.__name__}(") else text


def signature(name: str, thing: Any) -> str:
    """With defaults and without types, which `help()` and editors show."""
    function = thing.__init__ if inspect.isclass(thing) else thing
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    text = re.sub(r"<(?:function|class) '?([\w.]+)[^>]*>", r"\1", str(inspect.Signature(parameters)))
    text = re.sub(r"\d+\.\d{7,}", lambda number: f"{float(number[0]):.3f}…", text)
    for power in range(20, 64):
        text = re.sub(rf"={2**power}\b", f"=2**{power}", text)
    return textwrap.fill(name + text, WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def markdown(text: str) -> str:
    """Lists such as `Args:` become bullets, and examples become code."""
    blocks = []
    for block in text.split("\n\n"):
        title, _, rest = block.partition("\n")
        if block.startswith((" ", ">>>")):
            blocks.append(f"```text\n{textwrap.dedent(block)}\n```")
        elif title == "Returns:":
            blocks.append(" ".join(block.split()))
        elif title.endswith(":") and rest.startswith(" "):
            items = [" ".join(item.split()) for item in re.split(r"\n(?=\S)", textwrap.dedent(rest))]
            bullets = "\n".join("- " + re.sub(r"^(\**\w+(, \w+)*):", r"`\1`:", item) for item in items)
            blocks.append(f"{'Arguments:' if title == 'Args:' else title}\n\n{bullets}")
        else:
            blocks.append(block)
    joined = "\n\n".join(blocks).replace("\n```\n\n```text\n", "\n\n")
    return re.sub(r"\bdocs/([\w/-]+\.md)", r"[\1](../\1)", joined)


def entries(module: ModuleType) -> Iterator[tuple[str, str, str]]:
    """A heading, a signature and a docstring for each public name."""
    exported = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    first_seen: dict[Any, str] = {}
    for name, thing in (exported | {cls.__name__: cls for cls in returned_classes(module)}).items():
        if inspect.ismodule(thing):
            continue
        yield f"## {name}", signature(name, thing) if name in exported else "", docstring(thing)
        for key, member in members(thing).items() if inspect.isclass(thing) else ():
            call = "" if isinstance(member, PROPERTIES) else signature(key, member)
            first = first_seen.setdefault(member, name)
            yield f"### {name}.{key}", call, docstring(member) if first == name else f"As in `{first}`."


def label_effects(step: type[Transform]) -> tuple[str, ...]:
    """What a step does to each kind of label in LABEL_KINDS, by its traits."""
    if step._branches is not Transform._branches:
        return ("As its steps do",) * len(LABEL_KINDS)
    if step._blends:
        return "Of both", "Of both", "Blended if one-hot", "Blended", "Weighted by share", "The first image's"
    if step._mixes > 1:
        in_view = "Those in view; needs outlines" if step._needs_outlines else "Those in view"
        return in_view, "Those in view", "Mixed", "Mixed", "Weighted by area", "The first image's"
    if not step._moves:
        return ("Kept",) * len(LABEL_KINDS)
    objects = "Moved; needs these or masks" if step._needs_objects else "Moved"
    keypoints = "Moved; left and right swap" if step._mirrors else "Moved"
    return objects, keypoints, "Moved", "Moved", "Kept", "Refused" if step._bends else "Moved"


def steps_against_labels() -> str:
    """A table with a row for all the steps that treat labels alike."""
    steps = defaultdict(list)
    for name, step in sorted(_TYPES.items()):
        steps[label_effects(step)].append(f"[{name}](#{name.lower()})")
    rows = [("Steps", *LABEL_KINDS), ("---",) * (1 + len(LABEL_KINDS))]
    rows += [(", ".join(names), *effects) for effects, names in sorted(steps.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def pages() -> dict[str, str]:
    """The text of each file."""
    found = {}
    for page, module in modules().items():
        parts = [
            MARK,
            f"# {module.__name__}",
            markdown(docstring(module)),
        ]
        if module is tfpicpac:
            links = ", ".join(f"[{name}]({name}.md)" for name in modules() if name != page)
            parts.append(f"The other modules are {links}.")
        if module is tfpicpac.transforms:
            parts += ["## Steps and labels", steps_against_labels()]
        for heading, call, text in entries(module):
            parts += [heading.replace("__", r"\_\_"), call and f"```text\n{call}\n```", markdown(text)]
        found[f"{page}.md"] = "\n\n".join(filter(None, parts)) + "\n"
    return found


def undocumented() -> list[str]:
    return [
        f"{module.__name__}.{heading.split()[1]}"
        for module in modules().values()
        for heading, _, text in entries(module)
        if text == ""
    ]


if __name__ == "__main__":
    written = pages()
    for stale in HERE.glob("*.md"):
        if stale.read_text(encoding="utf-8").startswith(MARK):
            stale.unlink()
    for file, content in written.items():
        (HERE / file).write_text(content, encoding="utf-8")
    if missing := undocumented():
        sys.exit(f"These have no docstring: {', '.join(missing)}")
