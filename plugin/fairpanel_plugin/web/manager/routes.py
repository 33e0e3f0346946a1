"""The routes of the manager's page. Each endpoint has its view's name."""

from collections.abc import Callable

from flask import Blueprint, Flask
from flask.typing import ResponseReturnValue

from fairpanel_plugin.service import Service
from fairpanel_plugin.web.manager import (
    access,
    alerts,
    checks,
    downloads,
    pages,
    projects,
    ranking,
    roster,
    settings,
)  # fmt: skip

_PROJECT = "/projects/<int(min=1, max=2147483647):id>"

_ROUTES: list[tuple[str, str, Callable[..., ResponseReturnValue]]] = [
    ("GET", "/login", access.login),
    ("POST", "/login", access.log_in),
    ("POST", "/logout", access.log_out),
    ("GET", "/", projects.index),
    ("POST", "/pause", projects.pause),
    ("POST", "/resume", projects.resume),
    ("GET", _PROJECT, projects.overview),
    ("POST", f"{_PROJECT}/connect", projects.connect),
    ("POST", f"{_PROJECT}/overlap", projects.extend_overlap),
    ("GET", f"{_PROJECT}/disconnect", projects.leaving),
    ("POST", f"{_PROJECT}/disconnect", projects.disconnect),
    ("GET", f"{_PROJECT}/roster", roster.roster),
    ("POST", f"{_PROJECT}/roster/preview", roster.preview_roster),
    ("POST", f"{_PROJECT}/roster", roster.use_roster),
    ("POST", f"{_PROJECT}/roster/remove", roster.remove_roster),
    ("POST", f"{_PROJECT}/roster/forget", roster.forget),
    ("GET", f"{_PROJECT}/settings", settings.settings),
    ("POST", f"{_PROJECT}/settings", settings.save_settings),
    ("POST", f"{_PROJECT}/gold", settings.use_gold),
    ("POST", f"{_PROJECT}/gold/remove", settings.remove_gold),
    ("GET", f"{_PROJECT}/alerts", alerts.alerts),
    ("POST", f"{_PROJECT}/alerts/add", alerts.add_destination),
    ("POST", f"{_PROJECT}/alerts/remove", alerts.remove_destination),
    ("POST", f"{_PROJECT}/alerts/kinds", alerts.choose_alerts),
    ("POST", f"{_PROJECT}/alerts/test", alerts.send_test_alert),
    ("GET", f"{_PROJECT}/ranking", ranking.ranking),
    ("GET", f"{_PROJECT}/ranking.csv", ranking.ranking_file),
    ("GET", f"{_PROJECT}/labels.<any(csv, jsonl):format>", downloads.labels_file),
    ("GET", f"{_PROJECT}/training", downloads.training_file),
    ("GET", f"{_PROJECT}/tasks.json", downloads.tasks_file),
    ("GET", f"{_PROJECT}/roster.<any(csv, xlsx):format>", downloads.template_file),
    ("GET", f"{_PROJECT}/report.html", downloads.report_file),
    ("POST", "/backup", downloads.backup_file),
    ("GET", "/checks", checks.checks),
    ("POST", "/token", checks.replace_token),
]


def register_manager(app: Flask, service: Service) -> None:
    app.extensions["fairpanel"] = service
    app.session_interface = access.TokenCookie()
    app.config["WTF_CSRF_TIME_LIMIT"] = None  # a form is good for as long as its session
    routes = Blueprint("manager", __name__, template_folder="templates", static_folder="static")
    for method, path, view in _ROUTES:
        routes.add_url_rule(path, view_func=view, methods=[method])
    routes.before_request(access.guard)
    routes.after_request(access.protect)
    pages.register(routes)
    app.register_blueprint(routes)
