"""One project in a stand-in for Label Studio, for quick tests. tests/e2e has the real one."""

import json
import random
from itertools import count

import httpx

from fairpanel._input.roster import read_roster
from fairpanel_plugin.bootstrap import Service
from fairpanel_plugin.environment import Environment
from fairpanel_plugin.jobs import runner
from fairpanel_plugin.operations.connect import connect_project, plan_connection
from fairpanel_plugin.sandbox.crowd import choices
from fairpanel_plugin.sandbox.studies import choices_config
from fairpanel_plugin.settings import Settings
from tests.support.commands import invoke

TOKEN = "the-token"
EMAILS = [f"voter-{n}@example.com" for n in range(1, 10)]
ROSTER = "annotator,gender,age,test\n" + "".join(
    f"{email},{'woman' if n > 6 else 'man'},{17 + 5 * n},{60 + 3 * n}\n"
    for n, email in enumerate(EMAILS, 1)
)


class StubStudio:
    """Project 1 has 30 finished tasks. The simulated women find more of them rude."""

    def __init__(self, monkeypatch, folder, redis_url):
        self.environment = Environment(
            folder, "http://127.0.0.1", "http://127.0.0.1:8090", TOKEN, redis_url
        )
        self.service = Service(self.environment)
        self.is_down, self.token, self.hooks, self.writes = False, TOKEN, [], 0
        self.users = dict(enumerate(EMAILS, 1))
        self.fields = {
            "id": 1,
            "title": "Comments",
            "description": "",
            "created_at": "2026-01-01T00:00:00Z",
            "label_config": choices_config([("label", "", ("fine", "rude"))]),
            "maximum_annotations": 3,
            "model_version": "",
            "show_collab_predictions": True,
        }
        draw, self._ids = random.Random(0), count(1)
        self.tasks = {id: _task(id, draw) for id in range(1, 31)}
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, r: self._answer(r))

    def connect(self, roster=ROSTER, **settings):
        chosen = Settings(balance=["gender"], **settings)
        plan = plan_connection(self.service, 1, chosen, read_roster(roster.encode()))
        connect_project(self.service, plan)

    def run(self, *arguments, fails=False, input=None):
        variables = {
            "FAIRPANEL_DATA_DIR": str(self.environment.data_dir),
            "FAIRPANEL_URL": self.environment.public_url,
            "LABEL_STUDIO_API_KEY": TOKEN,
            "LABEL_STUDIO_URL": self.environment.studio_url,
            "REDIS_URL": self.environment.redis_url,
        }
        result = invoke(variables, *arguments, input=input)
        assert bool(result.exit_code) == fails, result.output
        return result

    def work(self, *jobs):
        for job in jobs or ("sync", "aggregate", "rerank"):
            runner.run(self.service, job, 1)
            assert self.service.store.project(1).state.get(f"failure:{job}") is None

    def _answer(self, request):
        if self.is_down:
            raise httpx.ConnectError("down")
        if request.headers["Authorization"] != f"Token {self.token}":
            return httpx.Response(401, json={})
        route = f"{request.method} {request.url.path.removeprefix('/api').rstrip('/')}"
        body = json.loads(request.read() or "null")
        if route == "GET /tasks":
            return httpx.Response(200, json=self._listed(json.loads(request.url.params["query"])))
        found = self._read(route) if request.method == "GET" else self._write(route, body)
        return httpx.Response(404, json={}) if found is None else httpx.Response(200, json=found)

    def _read(self, route):
        counts = {
            "task_number": len(self.tasks),
            "finished_task_number": len(self.tasks),
            "total_annotations_number": 3 * len(self.tasks),
            "total_predictions_number": sum(len(t["predictions"]) for t in self.tasks.values()),
        }
        projects = [self.fields | counts] if self.fields else []
        return {
            "GET /projects": {"results": projects, "next": None},
            "GET /projects/1": next(iter(projects), None),
            "GET /users": [{"id": id, "email": email} for id, email in self.users.items()],
            "GET /webhooks": self.hooks,
            "GET /dm/views": [],
            "GET /current-user/whoami": {},
        }.get(route)

    def _write(self, route, body):
        if route == "PATCH /projects/1":
            self.fields |= body or {}
            return self.fields
        if "webhooks" in route:
            self.hooks = [body | {"id": 1}] if body else []
            return body or {}
        if route == "POST /dm/actions":
            for task in body["selectedItems"]["included"]:
                self.tasks[task]["predictions"] = []
            return {}
        return self._predict(route, body if isinstance(body, list) else [body])

    def _predict(self, route, predictions):
        assert "predictions" in route
        for prediction in predictions:
            held, self.writes = self.tasks[prediction["task"]]["predictions"], self.writes + 1
            if route.startswith("PATCH"):
                held[0] |= prediction
            else:
                held.append(prediction | {"id": next(self._ids)})
        return held[-1] | {"created": len(predictions)}

    def _listed(self, query):
        tasks = list(self.tasks.values())
        if "selectedItems" in query:
            tasks = [task for task in tasks if task["id"] in query["selectedItems"]["included"]]
        for item in query.get("filters", {}).get("items", []):
            if item["filter"].endswith("total_annotations"):
                tasks = [task for task in tasks if len(task["annotations"]) >= item["value"]]
        return {"tasks": tasks, "total": len(tasks)}


def _task(id, draw):
    votes = {
        who: "rude" if draw.random() < (0.8 if who > 6 else 0.2) else "fine"
        for who in draw.sample(range(1, 10), 3)
    }
    annotations = [{"completed_by": who, "result": choices(vote)} for who, vote in votes.items()]
    task = {"id": id, "data": {}, "is_labeled": True, "overlap": 3, "predictions": []}
    return task | {"annotations": annotations}
