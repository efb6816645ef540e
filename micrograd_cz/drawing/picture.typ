// Paints the display list of each frame on a page, or measures text. All lengths are in points.

#import "/symbolic/math.typ": data, render, setup
#show: setup

#let colors = data.at("colors", default: (:))
#let italic-roles = data.at("italic", default: ())
#let get-color(name) = if name != none { rgb(colors.at(name, default: name)) }
#let get-stroke(name, width, is-dashed) = if name != none {
  (paint: get-color(name), thickness: width * 1pt, dash: if is-dashed { (5pt, 3pt) })
}

#set text(fill: rgb(colors.at("foreground", default: "#000")), hyphenate: false)
#set text(size: 20pt, top-edge: 0.78em, bottom-edge: -0.27em, overhang: false)
#set par(leading: 0.25em, linebreaks: "simple")

#let paint-role(role, body) = {
  if colors == (:) { return body }
  set text(style: "italic") if role in italic-roles
  text(fill: get-color(role), body)
}

#let render-lines(lines, size) = {
  let markup = lines.intersperse(("\n",)).join(default: ())
  text(size: size * 1pt, render(markup, paint: paint-role))
}

// Return `body` wrapped at the width of its box, and scaled down if it is too large even so.
#let fit(body, width, height) = context {
  for percent in range(100, 0, step: -4) {
    let factor = percent / 100
    let is-inside = measure(body, width: width / factor).height * factor <= height + 0.1pt
    if is-inside or percent == 4 {
      let scaled = scale(factor * 100%, reflow: true, block(width: width / factor, body))
      return if percent == 100 { body } else { scaled }
    }
  }
}

#let to-points(points) = for (x, y) in points { ((x * 1pt, y * 1pt),) }

#let paint(element) = {
  let (kind, x, y, ..parts) = element
  place(top + left, dx: x * 1pt, dy: y * 1pt, if kind == "text" {
    let (width, height, lines, side, size, wraps) = parts
    let body = render-lines(lines, size)
    let alignment = (left: left, center: center, right: right).at(side) + horizon
    let (width, height) = (width * 1pt, height * 1pt)
    block(width: width, height: height, align(alignment, {
      if wraps { fit(body, width, height) } else { body }
    }))
  } else if kind == "shape" {
    let (width, height, radius, fill, ..stroke) = parts
    let style = (radius: radius * 1pt, fill: get-color(fill), stroke: get-stroke(..stroke))
    rect(width: width * 1pt, height: height * 1pt, ..style)
  } else if kind == "curve" {
    let (points, ..stroke) = parts
    let (start, ..controls) = to-points(points)
    let segments = controls.chunks(3).map(chunk => curve.cubic(..chunk))
    curve(stroke: get-stroke(..stroke), curve.move(start), ..segments)
  } else if kind == "polygon" {
    polygon(fill: get-color(parts.last()), ..to-points(parts.first()))
  } else if kind == "group" {
    let (name, elements) = parts
    [#block(width: 0pt, height: 0pt, elements.map(paint).join())#label(name)]
  } else if kind == "raster" {
    let (width, height, column-count, row-count, pixels) = parts
    let format = (encoding: "rgba8", width: column-count, height: row-count)
    image(bytes(pixels), format: format, width: width * 1pt, height: height * 1pt, fit: "stretch")
  })
}

#if "measured" in data {
  let width = if data.width == none { auto } else { data.width * 1pt }
  let measure-lines(lines) = {
    let size = measure([#render-lines(lines, data.size)], width: width)
    (size.width.pt(), size.height.pt())
  }
  context [#metadata(data.measured.map(measure-lines)) <result>]
} else {
  set document(title: data.title) if data.title != ""
  let (page-size, (width, height), (dx, dy)) = to-points((data.page, data.size, data.offset))
  set page(width: page-size.first(), height: page-size.last())
  set page(margin: 0pt, fill: get-color(data.background))
  let elements = data.elements.map(parts => parts.map(paint).join())
  for (index, indices) in data.pages.enumerate() {
    if index > 0 { pagebreak() }
    if data.bookmarks != () { place(hide(heading(data.bookmarks.at(index)))) }
    let canvas = block(width: width, height: height, indices.map(i => elements.at(i)).join())
    place(dx: dx, dy: dy, scale(data.scale * 100%, origin: top + left, canvas))
  }
}
