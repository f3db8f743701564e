"""A page's form, filled in and sent as a browser would."""

from html.parser import HTMLParser
from urllib.parse import urlencode


class _Forms(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.forms, self._name = [], None
        self.feed(page[page.index("<main") :])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action"), {}))
        elif tag in ("select", "textarea"):
            self._name = given["name"]
        elif tag == "option" and "selected" in given:
            self._add(self._name, given["value"])
        elif tag == "input" and "name" in given:
            if given["type"] not in ("checkbox", "radio"):
                self._add(given["name"], given.get("value", ""))
            elif "checked" in given:
                self._add(given["name"], given.get("value", "on"))

    def handle_data(self, data):
        if self.lasttag == "textarea" and self._name:
            self._add(self._name, data.removeprefix("\n"))
            self._name = None

    def _add(self, name, value):
        self.forms[-1][1].setdefault(name, []).append(value)


class OpenForm:
    """The first form at `url` that has the field `having`. It follows a page that is sent back."""

    def __init__(self, client, url, having="version"):
        self.client, self._url, self._having = client, url, having
        self._read(client.get(url))

    def send(self, **typed):
        self.values |= typed
        answer = self.client.post(
            self._action or self._url,
            urlencode(self.values, doseq=True),
            content_type="application/x-www-form-urlencoded",
        )
        if answer.status_code == 200:
            self._read(answer)
        return answer

    def _read(self, page):
        forms = _Forms(page.text).forms
        self._action, self.values = next(form for form in forms if self._having in form[1])
