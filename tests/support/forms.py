"""A manager at a Flask test client, who fills in the forms that a page really has."""

from html import unescape
from html.parser import HTMLParser
from io import BytesIO

from werkzeug.datastructures import MultiDict

from fairpanel_plugin.service import admin_secret


class Manager:
    def __init__(self, app):
        self.client = app.test_client()
        self.secret = admin_secret(app.extensions["fairpanel"].environment)
        self.page = None

    @property
    def text(self):
        return " ".join(unescape(self.page.text).split())

    def open(self, path):
        self.page = self.client.get(path, follow_redirects=True)
        assert self.page.status_code != 500
        return self

    def log_in(self, secret=None):
        return self.open("/login").press("Log in", secret=secret or self.secret)

    def form(self, button):
        """Its address, and the fields that a browser would send."""
        parser = _Forms()
        parser.feed(self.page.text)
        action, fields, pressed = parser.by_button[button]
        fields.update(pressed)
        return action or self.page.request.path, fields

    def press(self, button, **typed):
        """A list sets the ticked boxes of that name, and a pair of name and bytes is a file."""
        action, fields = self.form(button)
        for name, value in typed.items():
            if isinstance(value, tuple):
                value = (BytesIO(value[1]), value[0])
            fields.setlist(name, value if isinstance(value, list) else [value])
        self.page = self.client.post(action, data=fields, follow_redirects=True)
        assert self.page.status_code != 500
        return self

    def upload(self, text, name="roster.csv"):
        content = text if isinstance(text, bytes) else text.encode()
        return self.open("/projects/1/roster").press("Preview", file=(name, content))

    def save(self, **typed):
        return self.open("/projects/1/settings").press("Save settings", **typed)


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.by_button, self._open = {}, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name, value = attributes.get("name"), attributes.get("value", "")
        self._open = tag
        self._own_action = attributes.get("formaction")
        if tag == "form":
            self._action, self._fields = attributes.get("action"), MultiDict()
        elif tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            if "checked" in attributes:
                self._fields.add(name, value)
        elif tag == "button":
            self._pressed = {name: value} if name else {}
            if label := attributes.get("aria-label"):
                self.handle_data(label)
        elif tag in ("input", "textarea") and name:
            self._fields.add(name, value)
        elif tag == "datalist":
            self._name = None
        elif tag == "option" and self._name is None:
            pass
        elif tag == "option" and ("selected" in attributes or self._name not in self._fields):
            self._fields[self._name] = value
        if tag in ("select", "textarea"):
            self._name = name

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, text):
        if self._open == "textarea":
            self._fields[self._name] = text.removeprefix("\r\n")  # as a browser does
        elif self._open == "button":
            action = self._own_action or self._action
            self.by_button.setdefault(text, (action, self._fields, self._pressed))
