"""A report as HTML. The templates see the figures of one edition only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fairpanel._names import counted
from fairpanel_plugin.project import Project
from fairpanel_plugin.report import wording
from fairpanel_plugin.report.study import Json
from fairpanel_plugin.report.trend import trend_charts
from fairpanel_plugin.report.verdict import Verdict, verdict


@dataclass(frozen=True)
class Report:
    title: str
    figures: Json  # as `content.figures` gives them
    public: bool
    history: Sequence[Json] = ()
    alerts: Sequence[Json] | None = None  # files have none to wait for
    tasks_url: str = ""

    @property
    def edition(self) -> Json:
        shared = {k: v for k, v in self.figures.items() if k not in ("public", "private")}
        return shared | dict(self.figures["public" if self.public else "private"])

    @property
    def verdict(self) -> Verdict:
        return verdict(self.edition, self.alerts)

    def html(self) -> str:
        """A fragment that carries its own styles, and takes its text colour from the page."""
        return (
            _templates()
            .get_template("report.html")
            .render(
                self.edition,
                title=self.title,
                public=self.public,
                verdict=self.verdict,
                alerts=self.alerts,
                tasks_url=self.tasks_url,
                trend=trend_charts(self.history, public=self.public),
            )
        )

    def document(self) -> str:
        """The report as a file of its own."""
        page = _templates().get_template("document.html")
        return page.render(title=self.title, body=Markup(self.html()))


def stored_report(project: Project, *, public: bool) -> Report | None:
    """The last figures, with the alerts that are open now. None before the first figures."""
    figures = project.state.get("report")
    if figures is None:
        return None
    alerts = [
        {
            "kind": alert["kind"],
            "opened_at": alert["opened_at"],
            "text": alert["public" if public else "private"],
            "muted": alert["kind"] in project.settings.muted,
        }
        for _, alert in sorted(project.kept.get("alerts", {}).items())
    ]
    tasks_url = f"{figures['studio_url']}/projects/{project.id}/data"
    return Report(
        project.title, figures, public, project.kept.get("history", []), alerts, tasks_url
    )


def project_report(project: Project, *, public: bool) -> str:
    """An HTML fragment. With `public` false, the figures of small groups are included."""
    report = stored_report(project, public=public)
    return report.html() if report else "<p>The first report follows the first labels.</p>"


def studio_columns(report: Report, project: int) -> dict[str, str]:
    # A browser may know Label Studio by another name than we do.
    inside = replace(report, tasks_url=urlsplit(report.tasks_url).path)
    # The number comes first so that no spreadsheet takes a title for a formula.
    name = f"#{project} {report.title}"
    return {"project": name, "verdict": report.verdict.sentence, "report": inside.html()}


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("fairpanel_plugin.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (wording.percent, wording.points, wording.agreement_word, wording.moment)
    filters += (wording.quoted, wording.joined, counted)  # type: ignore[assignment]
    templates.filters |= {each.__name__: each for each in filters}
    return templates
