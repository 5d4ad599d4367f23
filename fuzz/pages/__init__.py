"""Self-contained HTML pages. Everything that reaches a template is escaped."""

import jinja2

from fuzz.wording import plural

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["plural"] = plural


def render(template: str, **values: object) -> str:
    page = _templates.get_template(template).render(values)
    # A file's name need not be valid text.
    return page.encode(errors="replace").decode()
