"""A .pptx with a 16:9 slide for each step, and the equation in the slide's notes."""

import io
import locale
from pathlib import Path

lazy import pptx
lazy from PIL import Image
lazy from pptx.dml.color import RGBColor
lazy from pptx.opc.constants import RELATIONSHIP_TYPE
lazy from pptx.oxml.ns import qn
lazy from pptx.presentation import Presentation
lazy from pptx.util import Emu

from ...utils.extras import require_extra
from ...utils.files import save_file, validate_destination
from ...utils.formatting import truncate_text
from ..figure import SLIDE_SIZE
from .deck import Deck
from .images import render_png

_SLIDE_WIDTH, _SLIDE_HEIGHT = 12_192_000, 6_858_000  # in EMU: 13⅓ × 7½ inches
_TITLE_ONLY_LAYOUT_INDEX, _TITLE_HEIGHT = 5, 1_000_000
_MAX_PROPERTY_LENGTH = 255
_MAX_LOSSLESS_BYTES = 10_000_000  # of all pictures, so that a deck can be sent by mail


def write_powerpoint(deck: Deck, path: Path) -> None:
    validate_destination(path, deck.overwrite)
    require_extra("pptx", "a .pptx file")
    presentation = _create_presentation()
    language = locale.normalize(deck.style.lang).partition(".")[0].replace("_", "-")
    presentation.core_properties.title = truncate_text(deck.title, _MAX_PROPERTY_LENGTH)
    presentation.core_properties.language = language
    scale = deck.figure.size.compute_scale((_SLIDE_WIDTH, _SLIDE_HEIGHT))
    width, height = (round(scale * side) for side in deck.figure.size)
    box = [*map(Emu, ((_SLIDE_WIDTH - width) // 2, (_SLIDE_HEIGHT - height) // 2, width, height))]
    background = bytes.fromhex(deck.figure.theme.colors["background"].removeprefix("#"))
    pngs = render_png(deck.build_frames(SLIDE_SIZE))
    if sum(map(len, pngs)) > _MAX_LOSSLESS_BYTES and not deck.figure.theme.transparent:
        pngs = [*map(_reduce_colors, pngs)]
    for slide, png in zip(deck.slides, pngs):
        page = presentation.slides.add_slide(presentation.slide_layouts[_TITLE_ONLY_LAYOUT_INDEX])
        page.background.fill.solid()
        page.background.fill.fore_color.rgb = RGBColor(*background)  # type: ignore[no-untyped-call]
        # The picture has the heading, so the title is above the slide, for the outline alone.
        title = page.shapes.title
        title.text, title.left, title.top = slide.heading, 0, -_TITLE_HEIGHT
        title.width, title.height = _SLIDE_WIDTH, _TITLE_HEIGHT
        description = deck.describe_slide(slide)
        picture = page.shapes.add_picture(io.BytesIO(png), *box)
        picture.element.xpath(".//p:cNvPr")[0].set("descr", description)  # the alternative text
        page.notes_slide.notes_text_frame.text = description
        for part in (page, page.notes_slide):
            for run in part.element.xpath(".//a:r"):
                run.get_or_add_rPr().set("lang", language)
    buffer = io.BytesIO()
    presentation.save(buffer)
    save_file(path, buffer.getvalue(), deck.overwrite)


def _reduce_colors(png: bytes) -> bytes:
    """Return `png` in 256 colors. Of Pillow's methods, only median cut keeps a heat map smooth."""
    image, buffer = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    image.quantize(method=Image.Quantize.MEDIANCUT).save(buffer, "PNG")
    return buffer.getvalue()


def _create_presentation() -> Presentation:
    """Return python-pptx's 4:3 template, widened to 16:9 and prepared for notes."""
    presentation = pptx.Presentation()
    properties = presentation.core_properties
    properties.last_modified_by = properties.comments = ""

    root = presentation.element
    [slide_size] = root.xpath("p:sldSz")
    factor = _SLIDE_WIDTH / slide_size.cx
    for layout in (presentation.slide_master, *presentation.slide_layouts):
        for transform in layout.element.xpath(".//p:spPr/a:xfrm"):
            transform.x, transform.cx = round(factor * transform.x), round(factor * transform.cx)
    slide_size.attrib.clear()  # its type is "screen4x3"
    presentation.slide_width, presentation.slide_height = Emu(_SLIDE_WIDTH), Emu(_SLIDE_HEIGHT)

    # python-pptx does not list the notes master, and Keynote then rejects a file with notes.
    master_id = presentation.part.relate_to(
        presentation.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER
    )
    master_list = root.makeelement(qn("p:notesMasterIdLst"))
    master_list.append(root.makeelement(qn("p:notesMasterId"), {qn("r:id"): master_id}))
    root.xpath("p:sldMasterIdLst")[0].addnext(master_list)
    return presentation
