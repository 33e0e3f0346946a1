"""Steps that tests of the jobs share, on the fake Label Studio."""

import random

from fairpanel_plugin.projects import project_status
from fairpanel_plugin.service import Project
from tests.support.fake_studio import PROJECT
from tests.support.projects import CONFIG, LABELS, wrong_labels


def fill(studio, count, votes=3):
    chance = random.Random(len(studio.tasks))
    voters = (chance.sample(range(1, 9), votes) for _ in range(count))
    return [studio.add({who: chance.choice(LABELS) for who in panel}) for panel in voters]


def labelled(studio, count, **settings):
    tasks = fill(studio, count)
    studio.connect(**{"method": "majority"} | settings)
    studio.work()
    return tasks


def wrong(studio, method="majority"):
    return wrong_labels(list(studio.tasks.values()), CONFIG, method=method)


def status(studio):
    return project_status(Project(studio.service.store, PROJECT))


def fail_once(studio, method, path, answer, *, skip=0, times=1):
    seen = []

    def interfere(request):
        if request.method == method and path in request.url.path:
            seen.append(request)
            if skip < len(seen) <= skip + times:
                return answer(request)
        return None

    studio.interfere = interfere
    return seen


def retry(studio):
    for job in ("sync", "label", "aggregate"):
        studio.service.store.schedule.request(job, PROJECT)
    studio.work()
