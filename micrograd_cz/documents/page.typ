// A4 pages from the data of pdf.py.

#import "/symbolic/math.typ": data, render, setup
#show: setup
#set document(title: data.documents.first().title)
#set text(size: 11pt, lang: data.lang)
#set par(leading: 0.7em, spacing: 0.95em)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 2): set text(size: 12pt)
#show heading: set block(above: 1.2em, below: 0.8em)

#let images = data.images.map(bytes)
#let render-cell(cell) = if type(cell) == str { cell } else { render(cell, blank-height: 1.3em) }

#let render-table(rows, fractions, font-size) = {
  let (header, ..body) = rows.map(row => row.map(render-cell))
  set text(size: font-size * 1pt)
  set par(leading: 0.45em)
  table(
    columns: fractions.map(fraction => fraction * 100%),
    stroke: none,
    align: horizon,
    inset: (left: 0.25em, right: 0pt, y: 0.33em),
    fill: (_, y) => if y > 0 and calc.even(y) { luma(95%) },
    table.header(..header.map(align.with(bottom)), table.hline(stroke: 0.5pt)),
    ..body.join(default: ()),
  )
}

#let render-block((kind, ..parts)) = if kind == "paragraph" {
  // The inset keeps an indented formula that fills the whole width inside the margin.
  block(inset: (right: 1.5em), par(hanging-indent: 1.5em, render-cell(parts.first())))
} else if kind == "heading" {
  heading(level: 2, bookmarked: data.documents.len() == 1, parts.first())
} else if kind == "space" {
  let (height, ..preceding) = parts
  block(inset: (bottom: height * 1em), preceding.map(render-block).join())
} else if kind == "columns" {
  let (count, ..cells) = parts
  // Boxes in a line share a baseline, unlike the cells of a grid.
  for row in cells.chunks(count) {
    par(row.map(cell => box(width: 99.9% / count, render-cell(cell))).join())
  }
} else if kind == "tables" {
  for part in parts { render-table(..part) }
} else if kind == "image" {
  let (index, description, max-height) = parts
  let size = (width: 100%, height: max-height * 1em)
  image(images.at(index), format: "svg", alt: description, fit: "contain", ..size)
}

#for (title, footer, is_landscape, blocks) in data.documents {
  let footer = text(size: 9pt, footer + h(1fr) + context counter(page).display())
  page("a4", flipped: is_landscape, margin: 2cm, footer: footer, {
    counter(page).update(1)
    if title != "" { heading(level: 1, title) }
    blocks.map(render-block).join()
  })
}
