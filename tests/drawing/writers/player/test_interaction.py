"""Keys, pointers, the address and notebooks, with real input events in Chromium."""

import re
import time

import pytest
from playwright.sync_api import Page, expect, sync_playwright

from micrograd_cz import MLP, Value, backprop, save_steps
from tests.drawing.writers.player.browsers import OFFLINE_FLAGS
from tests.helpers import build_square_example

PROJECTOR, LAPTOP, PHONE = (1920, 1080), (1366, 650), (390, 844)
LIGHT_BACKGROUND, DARK_BACKGROUND = "rgb(255, 255, 255)", "rgb(20, 24, 31)"
VALUE_COLOR = "rgb(0, 92, 151)"


@pytest.fixture(scope="module")
def browser(find_executable):
    path = find_executable("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture(scope="module")
def shared_page(browser):
    return browser.new_page(has_touch=True, offline=True)


@pytest.fixture
def page(shared_page):
    """One page serves all tests, since a new one costs a browser process."""
    shared_page.goto("about:blank")
    shared_page.set_viewport_size({"width": 900, "height": 600})
    shared_page.emulate_media(color_scheme="light", reduced_motion="reduce")
    yield shared_page
    assert shared_page.page_errors() == []
    assert [each.url for each in shared_page.requests() if each.url.startswith("http")] == []


@pytest.fixture(scope="module")
def network_url(tmp_path_factory):
    """A 2-2-1 network in which every ξ is 0 and every y is ½."""
    weights = [[[0, 1 / 2, -1 / 4], [1, 1, -1]], [[-1 / 2, 2, -1]]]
    net = MLP.from_weights(weights, activation="sigmoid", output="sigmoid")
    path = tmp_path_factory.mktemp("player") / "network.html"
    save_steps(backprop(net, [1, 2], 1, learning_rate=0.5), path)
    return path.as_uri()


def open_player(page, tmp_path, thing, **options):
    save_steps(thing, tmp_path / "steps.html", **options)
    page.goto((tmp_path / "steps.html").as_uri())


def expect_step(page, step):
    expect(page.locator("#counter")).to_have_text(re.compile(f"^{step} / "))
    expect(page.locator("#slider")).to_have_attribute("aria-valuetext", re.compile(f"^{step} / "))
    if step:
        expect(page.locator("#equation h2")).to_contain_text(f" {step} ")


def get_view_box(page):
    return list(map(float, page.get_attribute("#picture > svg", "viewBox").split()))


def drag_touches(page, *paths, seconds_per_point=0.02):
    """Move one finger along each path, which is a list of (x, y) of the same length."""
    session = page.context.new_cdp_session(page)
    start = time.time()  # explicit timestamps make a swipe fast under any load
    for index, points in enumerate(zip(*paths)):
        touches = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(points)]
        event = {"type": "touchMove" if index else "touchStart", "touchPoints": touches}
        session.send(
            "Input.dispatchTouchEvent", event | {"timestamp": start + index * seconds_per_point}
        )
    end = start + len(paths[0]) * seconds_per_point
    session.send(
        "Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [], "timestamp": end}
    )


def set_size(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size)))


def test_keys_buttons_slider_and_playback_move_between_steps(page, tmp_path):
    open_player(page, tmp_path, build_square_example()[2], seconds=0.05)
    keys = ["ArrowLeft", "ArrowRight", "PageDown", "PageUp", "End", "PageDown", "Home"]
    for key, step in zip(keys, [0, 1, 2, 1, 5, 5, 0]):
        page.keyboard.press(key)
        expect_step(page, step)
    for button, step in {"next": 1, "last": 5, "previous": 4, "first": 0}.items():
        page.click(f"#{button}")
        expect_step(page, step)
    page.locator("#slider").fill("2")
    for key, step in {"ArrowRight": 3, "ArrowUp": 4, "ArrowDown": 3}.items():
        page.keyboard.press(key)
        expect_step(page, step)
    expect(page.locator("[aria-live]")).to_contain_text("Step 3 of 5")
    page.focus("#first")
    page.keyboard.press("Space")
    expect_step(page, 0)
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#play")
    expect_step(page, 5)
    expect(page.locator("#play")).to_have_text("Play")


def test_url_keeps_the_step(page, network_url):
    page.goto(network_url)
    page.locator("#slider").fill("15")
    assert page.url.endswith("#step=15")
    page.reload()
    expect_step(page, 15)
    page.goto("about:blank")
    page.go_back()
    expect_step(page, 15)
    expect(page.locator("#slider")).to_have_value("15")
    for fragment, step in {"step=3": 3, "step=x": 0}.items():
        page.goto(f"{network_url}#{fragment}")
        expect_step(page, step)


def test_scene_does_not_depend_on_the_order_of_visits(page, network_url):
    def get_scene_markup():
        return page.inner_html("#scene")

    page.goto(f"{network_url}#step=12")
    expected = get_scene_markup()
    for step in ("25", "2", "12"):
        page.locator("#slider").fill(step)
        assert (get_scene_markup() == expected) == (step == "12")


def test_phase_buttons_jump_and_back_returns(page, network_url):
    page.goto(f"{network_url}#step=3")
    assert page.locator("[data-phase]").count() == 4
    page.click("[data-phase=backward]")
    expect_step(page, 8)  # after ξ and y of three neurons, and E
    expect(page.locator("[aria-current=true]")).to_have_attribute("data-phase", "backward")
    page.go_back()
    expect_step(page, 3)


def test_space_plays_after_a_click_on_a_button(page, network_url):
    page.goto(network_url)
    page.click("[data-phase=backward]")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")


def test_number_shows_its_equation_and_links_to_its_step(page, network_url):
    page.goto(f"{network_url}#step=5")  # ξ₅ reads y₃ from step 2, and y₄ from step 4
    page.locator("#equation .value:not(:has(mi))").nth(1).hover()
    expect(page.locator("#tooltip")).to_contain_text("Step 4 of")
    page.locator("#equation .value:not(:has(mi))").nth(1).click()
    expect_step(page, 4)
    page.locator("#scene [data-step='2']").first.tap(force=True)
    expect_step(page, 2)


def expect_question(page, step):
    expect_step(page, step)
    expect(page.locator("#equation [data-key=concealed]")).to_have_text("?")
    expect(page.locator("#scene .concealed")).to_have_count(1)
    expect(page.locator("#play")).to_have_text("Reveal")


def test_practice_survives_a_reload_and_never_plays(page, tmp_path, net221):
    open_player(page, tmp_path, backprop(net221, [1, 2], 1), steps=range(1, 5), seconds=0.01)
    page.click("#practice")
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    page.wait_for_timeout(100)
    expect_question(page, 2)  # y₃ = 0.5
    page.reload()
    expect_question(page, 2)
    expect(page.locator("[aria-live]")).not_to_contain_text("0.5")
    page.tap("#equation [data-key=concealed]")
    expect_step(page, 2)
    expect(page.locator(".concealed, [data-key=concealed]")).to_have_count(0)
    expect(page.locator("[aria-live]")).to_contain_text("0.5")


@pytest.mark.parametrize("go_back", [Page.go_back, lambda page: page.tap("#play")])
def test_tap_on_an_operand_opens_its_step_and_returns_to_the_question(page, network_url, go_back):
    set_size(page, PHONE)
    page.goto(f"{network_url}#step=5&practice=1")
    page.locator("#equation [data-key]").filter(has_text=re.compile("^2$")).tap()  # w₅₃, a given
    expect_question(page, 5)
    page.locator("#equation .value:not(:has(mi))").nth(1).tap()
    expect_step(page, 4)
    expect(page.locator("#equation .result")).to_have_text("0.5")
    go_back(page)
    expect_question(page, 5)


def test_question_does_not_show_the_sign_or_the_size_of_a_result(page, tmp_path):
    """The local derivative is −0.909…, which would need parentheses as a factor."""
    open_player(page, tmp_path, Value(2, label="x").cos(), practice=True, steps=range(1, 2))
    expect(page.locator("[aria-live]")).to_contain_text("= 1 · ? = ?")
    expect(page.locator("[aria-live]")).not_to_contain_text("≈")


def test_question_does_not_show_whether_a_relu_blocks_the_gradient(page, tmp_path):
    colors = []
    for x in (1, -1):
        net = MLP.from_weights([[[0, 2]], [[1, 3]]], activation="relu", output="identity")
        trace = backprop(net, x, 0)
        step = next(
            step.number for step in trace[:] if step.key.kind == "slope" and step.key.j == 2
        )
        page.goto("about:blank")
        open_player(page, tmp_path, trace, practice=True, steps=range(step, step + 1))
        colors.append(set(re.findall(r"var\(--\w+\)|dasharray", page.inner_html("#scene"))))
    assert colors[0] == colors[1] > {"var(--accent)"}


def test_player_with_no_numbers_has_no_practice_mode(page, tmp_path, net221):
    trace = backprop(net221, [1, 2], 1)
    open_player(page, tmp_path, trace, detail="schematic", steps=range(2), practice=True)
    expect(page.locator("#practice")).to_be_hidden()
    expect(page.locator("#play")).to_have_text("Play")


def test_fractions_keep_the_color_of_their_role(page, tmp_path, net221):
    trace = backprop(net221, [1, 2], 1, fractions=True)
    open_player(page, tmp_path, trace, steps=range(2, 3), theme="light")  # y₃ = ½
    expect(page.locator("#equation .result mfrac")).to_have_css("color", VALUE_COLOR)
    expect(page.locator("#picture [data-step='2'] use").first).to_have_css("fill", VALUE_COLOR)


def test_picture_has_a_text_alternative(page, network_url):
    page.goto(f"{network_url}#step=2")
    expect(page.get_by_role("img")).to_have_accessible_description(re.compile(r"y₃\s+0\.5"))


@pytest.mark.parametrize(
    ("size", "min_pixels"), [(PROJECTOR, 30), (LAPTOP, 20), (PHONE, 16), (PHONE[::-1], 16)]
)
def test_page_fits_the_screen_with_readable_text(page, network_url, size, min_pixels):
    set_size(page, size)
    page.goto(f"{network_url}#step=10")
    measurements = page.evaluate("""() => ({
        boxes: [...document.querySelectorAll("button, input")]
            .filter(x => x.checkVisibility()).map(x => x.getBoundingClientRect()),
        fontSize: parseFloat(getComputedStyle(document.querySelector("#equation")).fontSize),
        overflows: [document.documentElement, document.getElementById("equation")].flatMap(
            x => [x.scrollWidth - x.clientWidth, x.scrollHeight - x.clientHeight]),
    })""")
    assert measurements["fontSize"] >= min_pixels
    assert measurements["overflows"] == [0, 0, 0, 0]
    for box in measurements["boxes"]:
        assert min(box["width"], box["height"]) >= 44
        assert box["right"] <= size[0] and box["bottom"] <= size[1]


def test_flick_changes_the_step_also_after_a_zoom_and_a_pan_does_not(page, network_url):
    set_size(page, PHONE)
    page.goto(f"{network_url}#step=2")
    leftward_path = [(300, 300), (200, 300), (100, 300)]
    drag_touches(page, leftward_path)
    expect_step(page, 3)
    width = get_view_box(page)[2]
    drag_touches(page, [(180, 300), (140, 300), (100, 300)], [(220, 300), (260, 300), (300, 300)])
    left, _, zoomed_width, _ = get_view_box(page)
    assert zoomed_width < width / 2
    drag_touches(page, leftward_path, seconds_per_point=0.2)
    drag_touches(page, [*leftward_path, (99, 300), (98, 300)])  # brief, but it stops
    expect_step(page, 3)
    assert get_view_box(page)[0] > left
    drag_touches(page, leftward_path)
    expect_step(page, 4)
    assert get_view_box(page)[2] == zoomed_width


@pytest.mark.parametrize(("motion", "is_animated"), [("reduce", False), ("no-preference", True)])
def test_camera_is_animated_unless_motion_is_reduced(page, network_url, motion, is_animated):
    page.emulate_media(reduced_motion=motion)
    page.goto(f"{network_url}#step=1")
    is_frame_requested = page.evaluate("""() => {
        let isRequested = false;
        window.requestAnimationFrame = () => { isRequested = true; };
        document.getElementById("next").click();
        return isRequested;
    }""")
    assert is_frame_requested == is_animated


def test_mouse_zooms_and_pans(page, network_url):
    page.goto(network_url)
    page.click("#zoom-fit")
    initial_width = get_view_box(page)[2]
    page.click("#zoom-in", click_count=3)
    left, _, width, _ = get_view_box(page)
    assert width < initial_width / 2
    page.mouse.move(400, 200)
    page.mouse.down()
    page.mouse.move(300, 200)
    page.mouse.up()
    assert get_view_box(page)[0] > left


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [LIGHT_BACKGROUND, DARK_BACKGROUND]),
        ({"theme": "light"}, [LIGHT_BACKGROUND] * 2),
        ({"theme": "dark"}, [DARK_BACKGROUND] * 2),
    ],
)
def test_theme_follows_the_system_unless_given(page, tmp_path, options, expected):
    open_player(page, tmp_path, build_square_example()[2], **options)
    for scheme, color in zip(("light", "dark"), expected):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_css("background-color", color)


def test_theme_follows_jupyterlab(page):
    page.set_content(save_steps(build_square_example()[2])._repr_html_())
    root = page.locator("iframe").content_frame.locator("html")
    for is_light, color in {"false": DARK_BACKGROUND, "true": LIGHT_BACKGROUND}.items():
        page.evaluate(f"document.body.dataset.jpThemeLight = {is_light}")
        expect(root).to_have_css("background-color", color)


def test_selected_steps_keep_their_numbers_in_czech(page, tmp_path):
    open_player(page, tmp_path, build_square_example()[2], steps=range(2, 5), lang="cs")
    expect(page.locator("#equation")).to_contain_text("Krok 2 z 5")
    expect(page.locator("#play")).to_have_text("Přehrát")


def test_two_players_are_independent_and_keep_user_text_literal(page):
    label = '<!--</script><script>throw 1</script>"$x&lt;'
    roots = [Value(2, label=label) ** 2, build_square_example()[2]]
    page.set_content("".join(save_steps(root, title=label)._repr_html_() for root in roots))
    first, second = (page.locator("iframe").nth(i).content_frame for i in (0, 1))
    expect(first.locator("h1")).to_have_text(label)
    expect(first.locator("#picture")).to_contain_text("<!--</script>")
    second.locator("#next").click()
    page.keyboard.press("ArrowRight")
    expect_step(second, 2)
    expect_step(first, 0)


def test_player_in_a_notebook_shows_its_focus_and_releases_it_on_escape(page):
    page.set_content(f'<div tabindex="0">{save_steps(Value(2) ** 2)._repr_html_()}</div>' * 2)
    first, second = (page.locator("iframe").nth(i).content_frame for i in (0, 1))
    first.locator("#next").click()
    second.locator("#previous").click()
    expect(second.locator("html")).to_have_class("focused")
    expect(first.locator("html")).not_to_have_class("focused")
    page.keyboard.press("Escape")
    expect(page.locator("[tabindex]").last).to_be_focused()
    expect(second.locator("html")).not_to_have_class("focused")
    page.keyboard.press("ArrowRight")
    expect_step(second, 0)


def test_preview_appears_when_jupyter_strips_the_iframe(page):
    page.set_content(save_steps(build_square_example()[2])._repr_html_())
    expect(page.locator("img")).to_be_hidden()
    page.evaluate("document.querySelector('iframe').remove()")
    expect(page.get_by_text("trust the notebook")).to_be_visible()
    assert page.locator("img").evaluate("image => image.naturalWidth") > 500


def test_saving_a_player_under_another_suffix_raises(tmp_path):
    with pytest.raises(ValueError, match=r"\.html"):
        save_steps(build_square_example()[2]).save(tmp_path / "deck.pdf")


def test_two_samples_of_a_3_4_2_network_take_under_a_megabyte():
    net = MLP(3, [4, 2], activation="sigmoid", output="sigmoid", seed=0)
    trace = backprop(net, [[1, 2, 3], [0.5, -1, 2]], [[1, 0], [0, 1]], learning_rate=0.5)
    assert len(save_steps(trace).html.encode()) < 1_000_000
