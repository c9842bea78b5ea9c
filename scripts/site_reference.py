"""The entries of the reference. A heading that is a public name gets its signature from the source."""

import ast
import inspect
import re
import textwrap
from importlib import import_module
from typing import Any

import nbformat
from fastcore.docments import docments

from run_notebooks import ROOT
from srm_nb import Audit, Finder, Inspector, Pile, SRMClassifier

MODULES = [import_module(name) for name in ("srm_nb", "srm_nb.srm", "srm_nb.stepwise", "srm_nb.plots")]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__} | {
    f"{kind.__name__}.{name}": method
    for kind in (SRMClassifier, Inspector, Finder, Audit, Pile)
    for name, method in vars(kind).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
HEADING = re.compile(rf"^#+ ({'|'.join(map(re.escape, PUBLIC))})$", re.MULTILINE)


def reference_links() -> dict[str, str]:
    """For each name that has an entry, its page and anchor."""
    return {
        name: f"reference/{path.name}#{name.lower()}"
        for path in sorted(ROOT.glob("nbs/reference/*.ipynb"))
        for cell in nbformat.read(path, as_version=4).cells
        for name in HEADING.findall(cell.source)
    }


def _row(name: str, annotation: ast.expr | None, comment: str | None) -> str:
    kind = ast.unparse(annotation).strip("'").replace(" | ", " or ") if annotation else "Any"
    meaning = re.sub(r'"[\w-]+"', r"`\g<0>`", comment or "")
    return f"| {name} | {'' if kind == 'Any' else f'`{kind}`'} | {meaning} |"


def entry(name: str) -> str:
    """The call, the docstring, and a table of the parameters with the comments beside them."""
    symbol: Any = PUBLIC[name]
    function = symbol.__init__ if inspect.isclass(symbol) else symbol
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    arguments, comments = definition.args, docments(function)
    arguments.args = [argument for argument in arguments.args if argument.arg != "self"]
    parameters, rows = inspect.signature(function).parameters, []
    for argument in [*arguments.args, *arguments.kwonlyargs]:
        default = parameters[argument.arg].default
        label = f"**{argument.arg}**" + ("" if default is inspect.Parameter.empty else f" `={default!r}`")
        rows.append(_row(label, argument.annotation, comments.get(argument.arg)))
        argument.annotation = None
    if comments.get("return"):
        rows.append(_row("returns", definition.returns, comments["return"]))
    call = textwrap.fill(f"{name}({ast.unparse(arguments)})", 90, subsequent_indent="    ")
    parts = [f"::: definition\n```python\n{call}\n```\n:::", inspect.getdoc(symbol) or ""]
    if any(comments.values()):
        parts.append("\n".join(["| Parameter | Type | Meaning |", "|:---|:----|:---------|", *rows]))
    return "\n\n".join(parts)
