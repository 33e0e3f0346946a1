"""A report as HTML. The templates see the figures of one edition only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    links: Mapping[str, str] = field(default_factory=dict)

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
                links=self.links,
                trend=trend_charts(self.history, public=self.public),
            )
        )


def project_report(project: Project, *, public: bool) -> str:
    """With `public` false, the figures of small groups are included."""
    if project.state.get("report") is None:
        return "<p>The first report is being prepared. It follows the first labels.</p>"
    return _report(project, public).html()


def studio_columns(project: Project) -> dict[str, str]:
    report = _report(project, public=True)
    # The number comes first so that no spreadsheet takes a title for a formula.
    name = f"#{project.id} {project.title}"
    return {"project": name, "verdict": report.verdict.sentence, "report": report.html()}


def document(title: str, fragment: str) -> str:
    """A report as a file of its own."""
    return _templates().get_template("document.html").render(title=title, body=Markup(fragment))


def _report(project: Project, public: bool) -> Report:
    figures = project.state.get("report")
    alerts = [
        {
            "kind": alert["kind"],
            "opened_at": alert["opened_at"],
            "text": alert["public" if public else "private"],
            "muted": alert["kind"] in project.settings.muted,
        }
        for _, alert in sorted(project.kept.get("alerts", {}).items())
    ]
    # A browser may know Label Studio by another name than we do.
    studio = urlsplit(figures["studio_url"]).path if public else figures["studio_url"]
    links = {"tasks": f"{studio}/projects/{project.id}/data"}
    return Report(project.title, figures, public, project.kept.get("history", []), alerts, links)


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
