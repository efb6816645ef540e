// Prose and formulas from the markup of typst.py. Every template imports this file.

#let data = json(bytes(sys.inputs.data))

// The fonts, and a document without a date, so that each run gives the same bytes.
#let setup(body) = {
  set document(date: none)
  set text(font: "New Computer Modern", weight: 450)
  show math.equation: set text(font: ("New Computer Modern Math", "New Computer Modern"))
  // Without leading, an inline equation claims its whole height.
  show math.equation: set par(leading: 0pt)
  set math.mat(delim: "[", align: right, column-gap: 0.8em)
  body
}

// The sample of a legend's entry, in the color of its text.
#let draw-marker(kind) = context {
  let stroke = (paint: text.fill, thickness: 0.09em)
  if kind.starts-with("dashed") { stroke.dash = (0.25em, 0.15em) }
  if kind.ends-with("line") {
    box(baseline: -0.25em, line(length: 1.1em, stroke: stroke))
  } else {
    let style = if kind.ends-with("frame") { (stroke: stroke) } else { (fill: text.fill) }
    box(width: 0.6em, height: 0.6em, radius: if kind == "circle" { 50% } else { 0.1em }, ..style)
  }
}

// `paint(role, body)` styles the quantities whose role is "value" or "gradient".
#let render(markup, paint: (role, body) => body, blank-height: 0.8em) = {
  let visit(markup) = for item in markup {
    if type(item) == str {
      [#item]
      continue
    }
    let (kind, ..parts) = item
    if kind == "symbol" {
      [#symbol(parts.first())]
    } else if kind == "equation" {
      box(math.equation(math.display(visit(parts.first()))))
    } else if kind == "scripts" {
      let (base, subscript, superscript) = parts.map(visit)
      math.attach([#base], b: subscript, t: superscript)
    } else if kind == "color" {
      paint(parts.first(), visit(parts.last()))
    } else if kind == "operator" {
      let is-slash = parts.first() == "/"
      if is-slash { math.class("binary", "/") } else { [#symbol(parts.first())] }
    } else if kind == "relation" {
      math.class("relation", parts.first())
    } else if kind == "sign" {
      math.class("normal", [#symbol(parts.first())])
    } else if kind == "fraction" {
      math.frac(..parts.map(visit))
    } else if kind == "fenced" {
      math.lr(visit(parts.first()))
    } else if kind == "separator" {
      h(0.2em)
    } else if kind == "radical" {
      math.sqrt(visit(parts.first()))
    } else if kind == "accent" {
      math.accent(visit(parts.first()), parts.last())
    } else if kind == "primes" {
      math.attach(visit(parts.first()), tr: math.primes(parts.last()))
    } else if kind == "matrix" {
      let (rows, shape) = parts
      let matrix = math.mat(..rows.map(row => row.map(visit)))
      math.class("normal", math.attach(math.limits(matrix), b: shape))
    } else if kind == "blank" {
      let size = (width: parts.first() * 1em, height: blank-height)
      context box(..size, stroke: (bottom: 0.04em + text.fill))
    } else if kind == "fill" {
      h(1fr)
    } else if kind == "gap" {
      [#h(1.5em, weak: true)#sym.zws]
    } else if kind == "box" {
      box(visit(parts.first()))
    } else if kind == "marker" {
      draw-marker(parts.first())
    } else if kind == "label" {
      [#box(visit(parts.last()))#label(parts.first())]
    } else {
      panic("unknown kind of markup", kind)
    }
  }
  [#visit(markup)]
}
