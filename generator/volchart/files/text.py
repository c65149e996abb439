"""Generated text from the Jinja2 sources in the templates package."""

from functools import cache

import jinja2


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("volchart.templates", "text"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render_text(template: str, /, **context: object) -> str:
    return _environment().get_template(template).render(context)
