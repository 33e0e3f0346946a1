"""Every image control's shapes as the real editor stores them, and as it draws ours."""

import io
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from PIL import Image

from tests.support.browser import box_of
from tests.support.editor import Editor
from tests.support.service import eventually
from tests.support.shapes import combined, configured

WIDTH, HEIGHT = 240, 120
GREY = 230


def picture():
    """Grey, with a patch for the wand to find."""
    pixels = np.full((HEIGHT, WIDTH, 3), GREY, np.uint8)
    pixels[24:96, 48:168] = GREY - 25
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "PNG")
    return saved.getvalue()


def labels(tag, name, control=None):
    label = f'<Label value="{name}" background="red"/>'
    return f'<{tag} name="{control or name}" toName="{name}-image" strokeWidth="3">{label}</{tag}>'


def tool(tag, name):
    return (
        labels("Labels", name, f"{name}-labels") + f'<{tag} name="{name}" toName="{name}-image"/>'
    )


ON_REGION = 'toName="field-image" perRegion="true"'
CONTROLS = {
    "box": labels("RectangleLabels", "box"),
    "oval": labels("EllipseLabels", "oval"),
    "corners": labels("PolygonLabels", "corners"),
    "point": labels("KeyPointLabels", "point"),
    "paint": labels("BrushLabels", "paint"),
    "pixels": labels("BitmaskLabels", "pixels"),
    "line": labels("VectorLabels", "line"),
    "wand": tool("Magicwand", "wand"),
    "page": labels("RectangleLabels", "page"),
    "field": tool("Rectangle", "field")
    + f'<Choices name="pick" {ON_REGION}><Choice value="ticked"/><Choice value="spare"/></Choices>'
    + f'<Rating name="stars" {ON_REGION}/><Number name="count" {ON_REGION}/>'
    + f'<TextArea name="words" {ON_REGION}/>',
}
SOURCES = dict.fromkeys(CONTROLS, 'value="$image"') | {"page": 'valueList="$pages"'}
CONFIG = (
    '<View><Text name="title" value="$title"/><Relations><Relation value="near"/></Relations>'
    '<View style="display: flex; flex-wrap: wrap; gap: 8px">'
    + "".join(
        f'<View idAttr="{name}" style="width: 300px">'
        f'<Image name="{name}-image" {SOURCES[name]} maxWidth="{WIDTH}px"/>{xml}</View>'
        for name, xml in CONTROLS.items()
    )
    + "</View></View>"
)
DATA = {"image": "/pictures/0.png", "pages": ["/pictures/1.png", "/pictures/2.png"]}
SELECTED = "Htx.annotationStore.selected"


class Hand:
    """Draws on one control's image. Places are in percent."""

    def __init__(self, page, name):
        self.page, self.name, self.view = page, name, page.locator(f"#{name}")
        self.canvas = self.view.locator(".konvajs-content").first

    def take(self):
        self.page.evaluate(f"{SELECTED}.unselectAll()")
        self.view.locator(".lsf-label").dispatch_event("click")
        self.frame = box_of(self.canvas)
        return self

    def draw(self, gesture, *places):
        """With ten images on a page the editor misses some strokes, so a bad one is done again."""
        regions = f"{SELECTED}.regions.filter(r => r.object.name == '{self.name}-image')"
        for _ in range(5):
            gesture(self.take(), *places)
            if self.is_red(45, 50) and self.page.evaluate(f"{regions}.length") == 1:
                return
            self.page.evaluate(f"{regions}.forEach(r => r.deleteRegion())")
        pytest.fail(f"could not draw {self.name}")

    def at(self, x, y):
        """By the image's size, since a second page's canvas can be taller."""
        return self.frame["x"] + WIDTH * x / 100, self.frame["y"] + HEIGHT * y / 100

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=2)
        self.page.mouse.up()
        self.page.wait_for_timeout(350)  # a new region may be selected a moment later

    def click(self, *places):
        for place in places:
            self.page.mouse.move(*self.at(*place), steps=3)
            self.page.mouse.click(*self.at(*place), delay=20)
            self.page.wait_for_timeout(600)  # a quicker one would be a double click

    def turn_the_page(self):
        self.view.locator(".lsf-pagination__btn_arrow-right").first.dispatch_event("click")
        self.view.get_by_text("2 of 2").wait_for()
        self.canvas.wait_for()

    def is_red(self, x, y):
        """Whether something is drawn within a few pixels of there."""
        shot = np.asarray(Image.open(io.BytesIO(self.canvas.screenshot())), int)
        row, column = HEIGHT * y // 100, WIDTH * x // 100
        near = shot[row - 3 : row + 4, column - 3 : column + 4]
        return (near[..., 0] - near[..., 1]).max() > 20


def when_ready(page):
    """The editor drops what is done before its images are loaded and it has picked a form."""
    page.wait_for_function(f"{SELECTED}?.objects.every(each => each.isReady ?? true)")
    page.wait_for_function("!Htx.isLoading")
    page.wait_for_load_state("networkidle")
    return {name: Hand(page, name) for name in CONTROLS}


def draw_everything(page):
    hands = when_ready(page)
    hands["page"].turn_the_page()
    for name in ("box", "page", "paint", "pixels"):
        hands[name].draw(Hand.drag, (20, 30), (70, 70))
    hands["box"].take().drag((80, 60), (95, 90))
    hands["oval"].draw(Hand.drag, (45, 50), (65, 75))
    hands["point"].draw(Hand.click, (45, 50))
    hands["corners"].draw(Hand.click, (20, 30), (70, 30), (45, 90), (20, 30))
    hands["line"].draw(Hand.click, (20, 30), (70, 70), (90, 30))
    hands["wand"].draw(Hand.click, (45, 50))
    field = hands["field"]
    field.draw(Hand.drag, (20, 30), (70, 70))
    field.click((45, 50))
    field.view.locator("input[name=ticked]").click()
    field.view.locator(".ant-rate-star").nth(3).click()
    field.view.locator("input[name=count]").fill("7")
    field.view.locator("[name=words]").fill("twelve euros")
    field.view.locator("[name=words]").press("Enter")
    page.evaluate(
        f"""() => {{
            const [one, other] = {SELECTED}.regions.filter(r => r.object.name == "box-image");
            const [x, width] = [one.x, one.width].map(one.parent.internalToCanvasX);
            const [y, height] = [one.y, one.height].map(one.parent.internalToCanvasY);
            one.setPosition(x, y, width, height, 15);
            {SELECTED}.relationStore.addRelation(one, other).setRelations(["near"]);
        }}"""
    )


def test_what_the_editor_stores_is_read_and_what_we_write_is_drawn(crowd, label_studio, page):
    page.set_viewport_size({"width": 1900, "height": 1300})
    page.route(
        "**/pictures/*", lambda route: route.fulfill(body=picture(), content_type="image/png")
    )
    project = crowd.create_project("Shapes", CONFIG, overlap=3)
    crowd.import_tasks(project, [{"data": DATA | {"title": "To draw on"}}])
    annotator = crowd.sign_up(f"shapes-{project}@example.com")
    editor = Editor(page, label_studio.url, annotator).open(project, "To draw on")
    draw_everything(page)
    editor.press("submit")

    stored = crowd.tasks(project)[0]["annotations"][0]["result"]
    kinds = {name: configured(fromstring(CONFIG), name) for name in CONTROLS}
    answers, written = {}, {}
    for name, kind in kinds.items():
        answers[name], unreadable = kind.read(stored, None)
        assert not unreadable
        assert [region["labels"] for region in answers[name]["regions"]] == [[name]] * (
            2 if name == "box" else 1
        )
        written[name] = kind.write(combined(kind, [[stored, stored, []]])[0], None)
    assert answers["box"]["regions"][0]["shape"][4] == pytest.approx(15)
    assert answers["box"]["relations"] == [[0, 1, "right", ["near"]]]
    assert answers["page"]["regions"][0]["item"] == 1
    assert answers["field"]["regions"][0]["fields"].keys() == {"pick", "stars", "count", "words"}

    (task,) = crowd.import_tasks(project, [{"data": DATA | {"title": "Predicted"}}])
    result = [entry for entries in written.values() for entry in entries]
    prediction = {"task": task, "model_version": "fairpanel", "result": result}
    (spare,) = crowd.import_tasks(project, [{"data": DATA | {"title": "Spare"}}])
    for name, kind in kinds.items():
        alone = [prediction | {"task": spare, "result": written[name]}]
        imported = crowd.request("POST", f"/api/projects/{project}/import/predictions", alone)
        assert imported["created"] == (not kind.needs_single_write), name
    crowd.request("POST", "/api/predictions/", prediction)
    editor.open(project, "Predicted")
    page.wait_for_function(f"{SELECTED}?.regions.length == {len(CONTROLS) + 1}")
    hands = when_ready(page)
    assert not hands["page"].is_red(45, 50)
    hands["page"].turn_the_page()
    for name, hand in hands.items():
        eventually(lambda hand=hand: hand.is_red(45, 50))
        assert not hand.is_red(8, 92), name
    shown = page.evaluate(f"{SELECTED}.serializeAnnotation()")
    for name, kind in kinds.items():
        assert kind.distance(kind.read(shown, None)[0], answers[name]) < 0.05, name
    fields = kinds["field"].read(shown, None)[0]["regions"][0]["fields"]
    assert fields == answers["field"]["regions"][0]["fields"]
