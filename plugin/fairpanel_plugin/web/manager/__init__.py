"""The manager's page."""

from flask import Flask

from fairpanel_plugin.bootstrap import Service


def register(app: Flask, service: Service) -> None:
    app.extensions["fairpanel"] = service
