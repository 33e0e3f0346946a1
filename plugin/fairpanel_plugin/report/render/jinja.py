"""The report's templates and their filters."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from fairpanel.base import counted
from fairpanel_plugin.report import wording

_WORDING = (
    *("agreement_word", "amount", "decimal", "gap", "in_points", "joined", "moment", "number"),
    *("one_in", "percent", "points", "quoted", "short", "the_groups"),
)


@pass_context
def _linked(context: Context, text: str) -> Markup:
    """Makes a link of each mention of the manager's page."""
    url, words = context["manager_url"], "manager's page"
    link = Markup('<a href="{}" target="_blank" rel="noopener">{}</a>').format(url, words)
    return escape(text).replace(escape(words), link) if url else escape(text)


class _Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja would take `row.clear` for the method of that name, which is always true."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined(obj=obj, name=attribute))
        return super().getattr(obj, attribute)


@cache
def report_templates() -> Environment:
    templates = _Templates(
        loader=PackageLoader("fairpanel_plugin.report.render"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {name: getattr(wording, name) for name in _WORDING}
    templates.filters |= {"counted": counted, "linked": _linked}
    return templates
