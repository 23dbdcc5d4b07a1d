"""What a page shows, as its address states it. No state lies elsewhere, so the browser's history has every view."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import flask

from tfpicpac._looking import OVERLAYS

MAX_SEED = 2**32


@dataclass(frozen=True)
class Query:
    """The choices that last from page to page."""

    label: int | None
    name: str
    overlays: list[str]
    transforms: str | None
    seed: int

    @classmethod
    def of_request(cls) -> "Query":
        arguments = flask.request.args
        # A form sends nothing for a box that is not ticked, so it always sends one empty `show`.
        shown = arguments.getlist("show") or OVERLAYS
        return cls(
            label=arguments.get("label", type=int),
            name=arguments.get("name", "").strip(),
            overlays=[name for name in OVERLAYS if name in shown],
            transforms=arguments.get("t"),
            seed=min(max(arguments.get("seed", 0, int) + ("again" in arguments), 0), MAX_SEED),
        )

    def unfiltered(self) -> "Query":
        return dataclasses.replace(self, label=None, name="")

    def show(self) -> list[str] | None:
        return None if len(self.overlays) == len(OVERLAYS) else ["", *self.overlays]

    def link(self, endpoint: str, **values: Any) -> str:
        values |= {"label": self.label, "name": self.name or None, "show": self.show()}
        return flask.url_for(endpoint, **values, t=self.transforms, seed=self.seed or None)
