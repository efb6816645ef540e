"""The traversal of a document that all writers share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from ..symbolic.expressions import Line
from ..symbolic.style import Style
from ..utils.files import format_side_file_name
from .model import Block, Cell, Columns, Document, Image, ImageFormat, Section, Table, WorkingSpace


class Writer(ABC):
    """Returns the source of documents in one format, and collects the pictures that it links."""

    title_template: ClassVar[str]
    heading_template: ClassVar[str]
    block_separator: ClassVar[str] = "\n\n"
    page_separator: ClassVar[str]

    def __init__(self, style: Style, file_stem: str = "") -> None:
        self.style, self._file_stem = style, file_stem
        self.side_files: dict[str, bytes] = {}
        self.is_landscape = False  # of the document being rendered
        self._images: dict[Image, bytes] = {}

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def render_inline(self, line: Line) -> str: ...

    @abstractmethod
    def render_table(self, table: Table) -> str: ...

    @abstractmethod
    def render_columns(self, columns: Columns) -> str: ...

    @abstractmethod
    def render_paragraph(self, line: Line) -> str: ...

    def render_image(self, image: Image) -> str:
        return ""

    def render_space(self, space: WorkingSpace) -> str:
        return ""

    def render_file(self, documents: Sequence[Document], standalone: bool) -> str:
        return self.page_separator.join(map(self.render_document, documents)).rstrip("\n") + "\n"

    def render_document(self, document: Document) -> str:
        self.is_landscape = document.is_landscape
        title = self.title_template.format(self.escape(document.title)) if document.title else ""
        return self._join([title, self.render_sections(document.sections)]).lstrip("\n")

    def render_sections(self, sections: Sequence[Section]) -> str:
        return self._join([self._render_section(section).rstrip("\n") for section in sections])

    def _render_section(self, section: Section) -> str:
        heading = section.heading and self.heading_template.format(self.escape(section.heading))
        return self._join([heading, *map(self._render_block, section.blocks)])

    def _render_block(self, block: Block) -> str:
        match block:
            case Image():
                return self.render_image(block)
            case Table():
                return self.render_table(block)
            case Columns():
                return self.render_columns(block)
            case WorkingSpace():
                return self.render_space(block)
        return self.render_paragraph(block)

    def _join(self, parts: Sequence[str]) -> str:
        return self.block_separator.join(filter(None, parts))

    def render_cell(self, cell: Cell) -> str:
        return self.escape(cell) if isinstance(cell, str) else self.render_inline(cell)

    def get_image_content(self, image: Image, format: ImageFormat) -> bytes:
        if image not in self._images:
            self._images[image] = image.render(format)
        return self._images[image]

    def add_side_file(self, image: Image, format: ImageFormat) -> str:
        """Return the name under which `image` must be written beside the document."""
        content = self.get_image_content(image, format)
        name = format_side_file_name(self._file_stem, content, format)
        self.side_files[name] = content
        return name
