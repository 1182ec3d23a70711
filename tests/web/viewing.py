"""Drives the page in a browser."""

from contextlib import contextmanager


def expect(subject):
    from playwright.sync_api import expect

    return expect(subject)


class Viewer:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, name=None, **state):
        state = {"node": name, **state} if name else state
        self.page.goto(f"{self.address}#{'&'.join(f'{k}={v}' for k, v in state.items())}")
        return self.settled()

    def settled(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    def node(self, label):
        return self.page.locator("#nodes").get_by_role("group", name=label)

    def column(self, label, name):
        return self.node(label).locator(".column", has=self.page.get_by_text(name, exact=True))

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()
        return self.settled()

    def choose(self, label, column):
        self.click("Columns", self.node(label)).column(label, column).click()
        return self.settled()

    def labels(self, selector):
        return set(self.page.locator(selector).evaluate_all("all => all.map(one => one.ariaLabel)"))

    def lines(self):
        """The names at the ends of each line that is drawn."""
        ends = self.page.locator(".edge").evaluate_all("""all => all.map(({ dataset }) =>
          [dataset.source, dataset.target].map(
            (id) => document.querySelector(`[data-id="${id}"]`).ariaLabel))""")
        return set(map(tuple, ends))

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")


@contextmanager
def viewing(chromium, address, size=(1500, 900), **options):
    """Fails on any error in the page, and on any request that is not for its own address."""
    size = {"width": size[0], "height": size[1]}
    with chromium.new_context(viewport=size, timezone_id="UTC", **options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield Viewer(page, address)
        assert faults == []
