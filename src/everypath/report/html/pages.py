"""Fills a template from templates/, with its files from static/ inlined.

The page's Content-Security-Policy admits exactly those files, by their hashes. So a template can
have no style attribute and no event handler, and nothing on a page can run or fetch anything.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Final

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from everypath.system.outputs import PAGE, OutputKind, write_output

STATIC: Final = Path(__file__).with_name("static")
TEMPLATES: Final = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}

_IMPORT: Final = re.compile(r'^import \{[^}]*\} from "\./([\w./-]+)";\n', re.MULTILINE)


def render_page(
    template: str,
    *,
    title: str,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    served: bool = False,
    **context: object,
) -> str:
    """The template extends base.html. Only a page that is `served` may call back to its server."""
    style = "".join(map(_static, ("base.css", "source.css", *styles)))
    script = _joined(("theme.js", *scripts))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        f"img-src data:; base-uri 'none'; form-action 'none'"
    ) + "; connect-src 'self'" * served
    return TEMPLATES.get_template(template).render(
        title=title, policy=policy, style=Markup(style), script=Markup(script), **context
    )


def write_page(path: str | Path, page: str, kind: OutputKind = PAGE) -> None:
    write_output(path, page, kind)


def _joined(names: Sequence[str]) -> str:
    """One module of several, each after those it imports. They then share their top-level names."""
    bodies: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in bodies:
            for imported in _IMPORT.findall(_static(name)):
                add(imported)
            bodies[name] = _IMPORT.sub("", _static(name))

    for name in names:
        add(name)
    return "\n".join(bodies.values())


@cache
def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
