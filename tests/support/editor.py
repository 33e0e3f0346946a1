"""Label Studio's editor in a real browser, worked as a person would."""

from tests.support.studio import log_in


class Editor:
    def __init__(self, page, url, member):
        self.page, self.url = page, url
        log_in(page, url, member.email, member.password)

    def open(self, project, text):
        """From the Data Manager. A direct link sometimes loads twice, and leaves the form empty."""
        self.page.goto(f"{self.url}/projects/{project}/data")
        with final_form(self.page):
            self.page.get_by_text(text, exact=True).click()
        self.page.locator(".lsf-main-view").get_by_text(text, exact=True).first.wait_for()
        return self

    def start_afresh(self):
        self.page.get_by_role("button", name="Create an annotation").click()
        self.page.get_by_test_id("bottombar-submit-button").wait_for()
        return self

    def duplicate(self, tab):
        button = self.page.locator(".lsf-annotation-button", has_text=tab)
        button.locator(".lsf-annotation-button__trigger").click()
        self.page.get_by_text("Duplicate Annotation").click()
        self.page.get_by_test_id("bottombar-submit-button").wait_for()
        return self

    def click(self, *choices):
        for name in choices:
            self.page.locator(f'input[name="{name}"]').click()
        return self

    def boxes(self, state=""):
        """The names of the choices on show, or of those that are `:checked`."""
        found = self.page.locator(f".lsf-choice input{state}").all()
        return {box.get_attribute("name") for box in found if box.is_visible()}

    def press(self, button):
        """`submit` or `update`."""
        with self.page.expect_response(
            lambda r: r.request.method in ("POST", "PATCH") and _saves(r.url.partition("?")[0])
        ):
            self.page.get_by_test_id(f"bottombar-{button}-button").click()


def final_form(page):
    """The editor builds a task's form twice, and drops what was done in the first.

    It asks for its label links only after the second.
    """
    return page.expect_request(lambda request: "/api/label_links" in request.url)


def _saves(address):
    return "/annotations" in address and "drafts" not in address
