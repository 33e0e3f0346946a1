"""Every control's result as the real editor stores it, and our prediction as it shows it."""

from playwright.sync_api import expect

from fairpanel.studio_formats import Task, read_task
from tests.e2e.test_controls import Case, create, prediction_for
from tests.support.editor import Editor
from tests.support.service import eventually

SPARE = '<Choice value="spare"/>'


def tree(name):
    return (
        f'<Choice value="{name} plant"><Choice value="{name} fern"/></Choice>'
        f'<Choice value="{name} vehicle"><Choice value="{name} car" alias="c"/>'
        f'<Choice value="{name} bus"/></Choice>'
    )


def nested(name, more=""):
    return f'<Choices name="{name}" toName="text" allowNested="true" {more}>{tree(name)}</Choices>'


def follow_up(name, control, value):
    condition = f'visibleWhen="choice-selected" whenChoiceValue="{value}"'
    condition += f' whenTagName="{control}"' if control else ""
    box = f'<Choice value="{name}"/>{SPARE}'
    return f'<Choices name="{name}" toName="text" choice="multiple" {condition}>{box}</Choices>'


FOLLOW_UPS = {
    "after_its_leaf": ("leaf", "leaf car"),
    "after_its_leafs_parent": ("leaf", "leaf vehicle"),
    "after_an_only_childs_parent": ("only", "only plant"),
    "after_a_parents_child": ("parent", "parent bus"),
    "after_a_paths_end": ("path", "path car"),
    "after_a_paths_start": ("path", "path vehicle"),
    "after_anything": ("", "no such choice"),
}
FORM = Case(
    f'<Choices name="single" toName="text"><Choice value="Apple" alias="a"/>{SPARE}</Choices>'
    f'<Choices name="inner" toName="text"><Choice value="rd"> R&amp;D </Choice>{SPARE}</Choices>'
    '<Choices name="multiple" toName="text" choice="multiple">'
    '<Choice value="sport"/><Choice value="art"/></Choices>'
    '<Choices name="dynamic" toName="text" value="$options"/>'
    f'<Choices name="variable" toName="text"><Choice value="$city"/>{SPARE}</Choices>'
    + "".join(map(nested, ("leaf", "only", "parent")))
    + nested("some", 'choice="multiple"')
    + f'<Taxonomy name="path" toName="text">{tree("path")}</Taxonomy>'
    + f'<Taxonomy name="paths" toName="text">{tree("paths")}</Taxonomy>'
    '<Rating name="stars" toName="text"/><Text name="one" value="$one"/>'
    '<Text name="two" value="$two"/><Pairwise name="better" toName="one,two"/>'
    '<Image name="images" valueList="$images"/>'
    f'<Choices name="item" toName="images" perItem="true"><Choice value="cat"/>{SPARE}</Choices>'
    + "".join(follow_up(name, *condition) for name, condition in FOLLOW_UPS.items()),
    [],
    {"options": [{"value": "Ex", "alias": "x"}], "city": "Oslo", "one": "First", "two": "Second"}
    | {"images": ["/static/favicon.ico"]},
)
CLICKS = "Apple", "R&amp;D", "sport", "Ex", "Oslo", "cat"
CLICKS += "leaf car", "only fern", "parent vehicle", "some fern", "some bus"
ANSWERS = {
    "single": "a",
    "inner": "R&amp;D",
    "multiple: sport": "yes",
    "multiple: art": "no",
    "dynamic": "x",
    "variable": "Oslo",
    "leaf": "leaf vehicle > c",
    "only": "only plant > only fern",
    "parent": "parent vehicle",
    "some: some plant": "yes",
    "some: some plant > some fern": "yes",
    "some: some vehicle": "no",
    "some: some vehicle > c": "no",
    "some: some vehicle > some bus": "yes",
    "path": "path vehicle > c",
    "paths": ["paths plant > paths fern", "paths vehicle > paths bus"],
    "stars": "4",
    "better": "right",
    "item[0]": "cat",
}


def pick_paths(page, control, *paths):
    page.locator(".ant-select-selector").nth(control).click()
    for parent, leaf in paths:
        row = page.locator(".ant-select-tree-treenode", has_text=parent)
        row.locator(".ant-select-tree-switcher").click()
        page.locator(".ant-select-tree-title", has_text=leaf).click()
    page.keyboard.press("Escape")


def test_what_the_editor_stores_is_read_and_what_we_write_is_shown(crowd, label_studio, page):
    project = create(crowd, [], FORM)
    annotator = crowd.sign_up(f"editor-{project.id}@example.com")
    editor = Editor(page, label_studio.url, annotator).open(project.id, "A text").click(*CLICKS)
    pick_paths(page, 0, ("path vehicle", "path car"))
    pick_paths(page, 1, ("paths vehicle", "paths bus"), ("paths plant", "paths fern"))
    page.locator(".ant-rate-star").nth(3).click()
    page.locator(".lsf-main-view").get_by_text("Second", exact=True).click()
    shown, ticked = editor.boxes() & FOLLOW_UPS.keys(), editor.boxes(":checked")
    editor.press("submit")

    (project.task,) = crowd.tasks(project.id)
    votes = read_task(project.config, Task.from_json(project.task))
    assert 0 < len(shown) < len(FOLLOW_UPS)
    noes = {f"{name}: {choice}": "no" for name in shown for choice in (name, "spare")}
    assert votes.answers == {annotator.id: ANSWERS | noes}
    assert votes.dropped == 0

    (task,) = crowd.import_tasks(project.id, [{"data": FORM.data | {"text": "Another"}}])
    crowd.request("POST", "/api/predictions/", prediction_for(project) | {"task": task})
    editor.open(project.id, "Another")
    page.locator("input[name=Apple]:checked").wait_for()
    eventually(lambda: editor.boxes(":checked") == ticked)
    expect(page.locator(".ant-select-selection-item")).to_have_count(3)
