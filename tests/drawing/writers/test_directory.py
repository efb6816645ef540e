"""Numbered frames, and the rule that no file of the user's is lost."""

import io

import pytest
from PIL import Image

from micrograd_cz import Stepper, draw, save_steps
from tests.helpers import build_chain, build_square_example


def read_files(directory):
    return {path.name: path.read_bytes() for path in sorted(directory.iterdir())}


def test_frames_have_one_size_and_match_single_pictures(tmp_path):
    stepper = Stepper(build_square_example()[2])
    stepper.step()
    save_steps(stepper, tmp_path / "frames", size=(400, 300))
    files = read_files(tmp_path / "frames")
    assert list(files) == [f"step-00{i}.png" for i in range(6)]
    images = [Image.open(io.BytesIO(content)) for content in files.values()]
    assert len({image.size for image in images}) == 1
    assert len({image.tobytes() for image in images}) == 6
    expected = Image.open(io.BytesIO(draw(stepper, size=(400, 300)).pipe("png")))
    assert images[1].tobytes() == expected.tobytes()
    assert stepper.position == 1


@pytest.mark.parametrize("format", ["png", "svg", "pdf", "dot"])
def test_second_run_deletes_only_its_own_stale_frames(tmp_path, format):
    save_steps(build_chain(2)[1], tmp_path, format, size=(100, 100))
    (tmp_path / f"step-009.{format}").write_bytes((tmp_path / f"step-000.{format}").read_bytes())
    with (tmp_path / f"step-004.{format}").open("ab") as edited_frame:
        edited_frame.write(b" ")
    for name in ("notes.txt", f"step-005.{format}", f"step-final.{format}", f"step-2027.{format}"):
        (tmp_path / name).write_text("user's content")
    before = read_files(tmp_path)
    save_steps(build_chain(1)[1], tmp_path, format, size=(100, 100))
    after = read_files(tmp_path)
    assert before.keys() - after.keys() == {f"step-003.{format}"}
    changed_names = [name for name in after if after[name] != before[name]]
    assert changed_names == [f"step-00{i}.{format}" for i in range(3)]


@pytest.mark.parametrize(
    ("output_name", "user_file_name"),
    [
        ("", "step-003.png"),
        ("deck.tex", "deck.tex"),
        ("deck.pdf", "deck.pdf"),
        ("deck.pptx", "deck.pptx"),
    ],
)
def test_existing_user_file_raises_and_nothing_is_written(tmp_path, output_name, user_file_name):
    (tmp_path / user_file_name).write_text("user's content")
    with pytest.raises(ValueError, match=f"cannot replace .*{user_file_name}"):
        save_steps(build_square_example()[2], tmp_path / output_name)
    assert read_files(tmp_path) == {user_file_name: b"user's content"}


def test_empty_file_may_become_a_deck_but_not_a_frame(tmp_path):
    for name in ("deck.pdf", "step-000.png"):
        (tmp_path / name).touch()
    save_steps(build_chain(1)[1], tmp_path / "deck.pdf")
    assert (tmp_path / "deck.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="cannot replace"):
        save_steps(build_chain(1)[1], tmp_path)


def test_frame_limit_raises_and_steps_selects_fewer(tmp_path):
    _, root = build_chain(5000)
    with pytest.raises(ValueError, match=r"steps=range"):
        save_steps(root, tmp_path / "frames")
    assert not list(tmp_path.iterdir())
    save_steps(root, tmp_path, "pdf", steps=range(2, 5), depth=3)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("name", "options", "error", "message_pattern"),
    [
        ("a.png", {}, ValueError, "directory"),
        ("a.mp4", {}, ValueError, r"\.html, \.gif, \.pdf, \.tex, \.pptx.*a\.mp4"),
        ("a.3gp", {}, ValueError, r"a\.3gp"),
        ("missing/frames", {}, ValueError, "does not exist"),
        ("missing/a.pdf", {}, ValueError, "does not exist"),
        ("frames", {"format": "jpg"}, ValueError, "format"),
        ("frames", {"steps": range(9, 12)}, ValueError, r"within \[0, 5\]"),
        ("frames", {"steps": range(3, 1, -1)}, ValueError, "increasing"),
        ("frames", {"steps": [1, 2]}, TypeError, "range"),
        ("frames", {"size": 800}, TypeError, "pair"),
        ("frames", {"size": (800, 5)}, ValueError, "height"),
        ("a.pptx", {"format": "svg"}, ValueError, "only to a directory"),
        ("a.html", {"seconds": 0}, ValueError, "seconds"),
        ("a.html", {"practice": "yes"}, TypeError, "practice"),
        ("a.pdf", {"practice": True}, ValueError, "player"),
        ("a.tex", {"theme": "black"}, ValueError, "light, dark, print"),
        ("a.pptx", {"detail": "all"}, ValueError, "circuit"),
        ("a.gif", {"transparent": True}, ValueError, "GIF"),
    ],
)
def test_invalid_arguments_raise(tmp_path, name, options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        save_steps(build_square_example()[2], tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
