"""A browser's tab on the page, with the steps that many tests take."""

import json

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 320, "height": 700}, "is_mobile": True, "has_touch": True}


def link(name):
    return f"https://example.org/{name}"


class Visit:
    def __init__(self, context, service, user):
        self.service, self.user, self.faults = service, user, []
        self.page = context.new_page()
        # Every press then counts as quick, so whether the page ignores one does not depend on the machine.
        self.page.add_init_script("performance.now = () => 0")
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note_violation)
        self.page.on("request", self._note_request)
        # Chromium lets through a request that is made just as the first route is set, so one is set now.
        self.page.route("**/no-such-call", lambda route: route.abort())

    def _note_violation(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(f"{self.service.url}/"):
            self.faults.append(f"a request went to {request.url}")

    def add(self, name, title="", tags=(), **fields):
        post = {"user": self.user, "item": link(name), "title": title, "tags": list(tags)}
        self.service.call("add", posts=[post | fields])

    def stored(self, name):
        posts = self.service.call("posts", user=self.user)
        return next((post for post in posts if post["item"] == link(name)), None)

    def open(self, screen="try"):
        """Open a screen as the test's user, as if the tab had been used before."""
        memory = {'["/","token"]': self.service.token, '["/","user",false]': self.user}
        self.page.add_init_script(
            f"for (const [key, value] of Object.entries({json.dumps(memory)}))"
            " sessionStorage[key] ??= JSON.stringify(value)"
        )
        self.page.goto(f"{self.service.url}/#{screen}")
        expect(self.page.get_by_role("navigation")).to_be_visible()

    def go(self, screen):
        tab = self.page.get_by_role("navigation").get_by_role("link", name=screen)
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")

    def act_as(self, user):
        self.field("Acting as").select_option(label="Another user…")
        self.field("User name").fill(user)
        self.press("Enter")
        expect(self.field("Acting as")).to_have_value(user)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, name):
        return self.page.get_by_role("region", name=name)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def does_not_see(self, text):
        assert text not in self.page.locator("body").inner_text()

    def chips(self):
        return self.page.get_by_role("list", name="Chosen tags").locator("bdi")

    def figure(self, label):
        return self.page.locator(f".facts div:has(dt:text-is('{label}')) dd")

    def check_file(self, name, text):
        self.button("Load an export").click()
        self.field("File").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})
        self.button("Check the file").click()

    def reviews(self, position):
        self.sees(f"Post {position} of")
        self.settle()

    def ticked(self):
        return self.page.locator("label:has(:checked) .name").all_inner_texts()

    def sees_without_scrolling(self, text):
        expect(self.page.get_by_text(text).first).to_be_in_viewport(ratio=1)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def settle(self):
        """Wait until the page has every answer that it has asked for."""
        expect(self.page.locator("[aria-busy=true], .waiting, .unconfirmed")).to_have_count(0)

    def hold(self, call):
        """Hold back a call's next request. Return a function that waits for it and gives its release."""
        held = []
        self.page.route(f"**/{call}", lambda route: held.append(route), times=1)

        def release():
            with self.page.expect_event("requestfinished", lambda request: request == held[0].request):
                held[0].continue_()
            self.page.evaluate(
                "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
            )

        def arrived():
            for _ in range(3000):
                if held:
                    return release
                self.page.wait_for_timeout(10)
            raise AssertionError(f"the page never called {call}")

        return arrived

    def lose_answer(self, call):
        """Let the service carry out a call's next request, and cut the connection before its answer."""
        self.page.route(f"**/{call}", lambda route: (route.fetch(), route.abort()), times=1)

    def lose_request(self, call):
        """Cut a call's next request before the service gets it."""
        self.page.route(f"**/{call}", lambda route: route.abort(), times=1)

    def send_twice(self, call):
        """Send a call's next request twice, as a browser does if a connection that it has reused is cut."""
        self.page.route(f"**/{call}", lambda route: (route.fetch(), route.continue_()), times=1)

    def stop_clock(self):
        """Let time pass only by `page.clock.fast_forward`. The tab must have a window of its own."""
        self.page.clock.install(time=0)
        self.page.clock.pause_at(3600)

    def give_token(self):
        self.field("Token or link").fill(self.service.token)
        self.press("Enter")

    def fits(self):
        """Return whether nothing makes the page, or an open dialog, scroll sideways."""
        self.settle()
        return self.page.evaluate(
            "width => [document.documentElement, ...document.querySelectorAll('dialog')]"
            ".every(box => box.scrollWidth <= Math.min(box.clientWidth, width))",
            self.page.viewport_size["width"],
        )
