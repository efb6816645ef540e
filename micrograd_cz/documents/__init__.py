"""Pages of formulas, pictures and tables, written as text, Markdown, LaTeX, HTML or PDF."""

from .formats import FORMATS_BY_SUFFIX, Format, render_documents, save_documents
from .model import Block, Columns, Document, Image, Section, Table, WorkingSpace
from .pdf import render_pdf

__all__ = [
    "FORMATS_BY_SUFFIX",
    "Block",
    "Columns",
    "Document",
    "Format",
    "Image",
    "Section",
    "Table",
    "WorkingSpace",
    "render_documents",
    "render_pdf",
    "save_documents",
]
