"""Drives a terminal's window as a user would."""

import re
import time

from playwright.sync_api import expect

CONTINUE = "/session/the-source/continue"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def screen_of(window):
    return window.frame_locator("iframe").locator(".xterm-rows")


def ready(page, number=0):
    window = page.locator(".window").nth(number)
    expect(screen_of(window)).to_contain_text("ready>")
    return window


def answer(window, command):
    """What a shell command prints."""
    mark = time.monotonic_ns() % 10**6
    screen_of(window).click(force=True)
    window.page.keyboard.type(f'echo "<$(({mark}))|$({command})>"\n')
    pattern = re.compile(rf"<{mark}\|(.*?)>")
    expect(screen_of(window)).to_contain_text(pattern)
    return pattern.search(screen_of(window).text_content())[1].replace("\xa0", " ")


def drag(grip, x, y):
    grip.hover()
    box, mouse = grip.bounding_box(), grip.page.mouse
    mouse.down()
    mouse.move(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y, steps=4)
    mouse.up()


def tiles(site):
    kept = {tile["id"]: tile for tile in site.json("/api/terminal/layout")["tiles"]}
    return [
        tuple(kept[t["id"]][key] for key in "xywh") for t in site.terminals() if t["id"] in kept
    ]
