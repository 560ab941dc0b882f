from axe_playwright_python.sync_playwright import Axe


def faults_of(page):
    """Serious faults of accessibility, in the page and its frames, and a page that is too wide."""
    is_wide = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
    return ["too wide"] * is_wide + [
        (found["id"], found["nodes"][0]["html"][:120])
        for frame in page.frames
        if frame is page.main_frame or frame.url.endswith("/screen")
        for found in Axe().run(frame, options={"iframes": False}).response["violations"]
        if found["impact"] in ("serious", "critical")
    ]
