"""Fill in the HTML templates. Users' text is escaped everywhere."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from byroad.support import formatting

_environment = Environment(
    loader=PackageLoader("byroad.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    number=formatting.number,
    compact=formatting.compact,
    percent=formatting.percent,
    exact_percent=formatting.exact_percent,
    cell=formatting.cell,
)


def render(template: str, **context: Any) -> str:
    """Give the page that a file in `templates/` makes. The functions of `formatting` are its filters."""
    return _environment.get_template(template).render(context)
