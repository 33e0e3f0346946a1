"""Moving between fairpanel's pages in a real browser."""


def press(page, name):
    leave_by(page, page.get_by_role("button", name=name, exact=True))


def follow(page, name):
    leave_by(page, page.get_by_role("link", name=name, exact=True).first)


def leave_by(page, control):
    """A bare click returns before the next page is active, and Chromium then refuses a reload."""
    with page.expect_navigation():
        control.click()
