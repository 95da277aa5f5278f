"""The course as a student meets it: `course start`, JupyterLab and Chromium."""

import os

import pytest
from playwright.sync_api import expect

from course_lib.teaching.progress import saved_statuses
from tests.lab import CHROMIUM, Lab, browser_page, course_server

pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("COURSE_REQUIRE_BROWSER")), reason="Chromium is not installed"
)

# Ninety changes in one burst. Counts the pictures that load, and whether one was ever missing.
FAST_DRAG = """async (cell) => {
    const picture = cell.querySelector(".course-screen img");
    const handle = cell.querySelectorAll(".noUi-handle")[1];
    const seen = { frames: 0, blanks: 0 };
    picture.addEventListener("load", () => seen.frames++);
    for (let step = 0; step < 90; step++) {
        const key = step < 80 ? "ArrowRight" : "ArrowLeft";
        handle.dispatchEvent(new KeyboardEvent("keydown", { key }));
        if (step % 10 === 0) await new Promise(requestAnimationFrame);
        seen.blanks += !picture.naturalWidth;
    }
    await new Promise((done) => setTimeout(done, 1500));
    return seen;
}"""


def move_sliders(lab):
    cell = lab.cell("activities.FitByHand")
    readout, picture = cell.locator(".course-readout"), cell.locator(".course-screen img")
    expect(readout).to_contain_text("S = 2.730")
    expect(cell.locator(".course-still")).to_be_hidden()
    expect(picture).to_have_js_property("naturalWidth", 2 * 768)
    before = picture.screenshot()
    cell.get_by_role("slider", name="Intercept").focus()
    for key in ["ArrowLeft", "ArrowDown"] * 4:
        lab.page.keyboard.press(key)
    expect(readout).to_contain_text("S = 2.430")
    assert picture.screenshot() != before

    seen = cell.evaluate(FAST_DRAG)
    expect(readout).to_contain_text("S = 13.306")
    assert seen["frames"] < 30
    assert seen["blanks"] == 0
    cell.get_by_role("button", name="Reset").click()
    expect(readout).to_contain_text("S = 2.730")


def drag_a_point(lab):
    cell, mouse = lab.cell("activities.DragAPoint"), lab.page.mouse
    readout, handle = cell.locator(".course-readout"), cell.locator(".course-handle").last
    expect(readout).to_contain_text("The slope is 454")
    handle.hover()
    mouse.down()
    mouse.move(1275, 895, steps=20)  # past the corner, so the point stops at (5, -600)
    mouse.up()
    expect(readout).to_contain_text("The slope is -8 ")
    cell.get_by_role("button", name="Reset").click()
    expect(readout).to_contain_text("The slope is 454")
    handle.focus()
    for key in "Space", "ArrowUp":  # the first galaxy is the nearest, so this flattens the line
        lab.page.keyboard.press(key)
    expect(readout).to_contain_text("The slope is 448")


def choose_by_keyboard(lab):
    menu = lab.cell("activities.BreakAnAssumption").get_by_role("combobox")
    menu.press("ArrowDown")
    expect(menu).to_have_value("wild points")
    expect(menu).to_be_focused()


def answer(lab, expression):
    editor = lab.cell("def merit").locator(".cm-content")
    editor.fill(f"def merit(x, y, a, b): return {expression}")
    lab.page.keyboard.press("Shift+Enter")
    cell = lab.cell('check("1.1")')
    lab.command("notebook:run-cell")
    return cell.locator(".jp-OutputArea")


def test_a_student_works_through_a_lesson(tmp_path):
    with course_server(tmp_path) as server, browser_page(density=2) as page:
        assert page.request.get(f"{server['url']}api/contents").status == 403
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        lab = Lab(page, server)
        expect(lab.notebook.locator("h1")).to_contain_text("0. Start here")

        lab.open("notebooks/01_least_squares.ipynb")
        expect(lab.cell("activities.FitByHand").get_by_alt_text("24 galaxies")).to_be_visible()
        lab.run_all()
        move_sliders(lab)
        drag_a_point(lab)
        choose_by_keyboard(lab)

        lab.open("exercises/01_least_squares.ipynb")
        lab.run_all()
        expect(answer(lab, "np.mean((y - a - b * x) ** 2)")).to_contain_text("mean of the squares")
        expect(answer(lab, "np.sum((y - a - b * x) ** 2)")).to_contain_text("Correct.")
        lab.command("docmanager:save")

    statuses, _ = saved_statuses(tmp_path / "course" / "exercises")
    assert (statuses["1.1"], statuses["1.2"]) == ("passed", "blank")
    assert all(url.startswith((server["url"], "blob:", "data:")) for url in addresses)
