function decode(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

function toPath(rings) {
  const path = new Path2D();
  for (const ring of rings) {
    const at = new Float32Array(decode(ring).buffer);
    path.moveTo(at[0], at[1]);
    for (let i = 2; i < at.length; i += 2) path.lineTo(at[i], at[i + 1]);
    path.closePath();
  }
  return path;
}

// Sorts a section's cells into a grid, so that drawing and hovering touch only those in view and
// write to the canvas in order.
function unpack(section) {
  const positions = new Uint16Array(decode(section.positions).buffer);
  const count = positions.length / 2;
  const square = (i) => (positions[2 * i + 1] >> 9) * 128 + (positions[2 * i] >> 9);
  const starts = new Uint32Array(128 * 128 + 1);
  for (let i = 0; i < count; i++) starts[square(i) + 1]++;
  for (let s = 1; s < starts.length; s++) starts[s] += starts[s - 1];
  const next = starts.slice();
  const order = new Uint32Array(count);
  for (let i = 0; i < count; i++) order[next[square(i)]++] = i;
  const layers = section.layers.map(decode).map((bytes) => {
    const indices = bytes.length === count ? bytes : new Uint16Array(bytes.buffer);
    return indices.map((_, i) => indices[order[i]]);
  });
  const axis = (offset) => new Uint16Array(count).map((_, i) => positions[2 * order[i] + offset]);
  const outlines = section.outlines.map((pieces) => pieces.map(({ label, rings }) => ({ label, path: toPath(rings) })));
  return { ...section, count, starts, layers, outlines, x: axis(0), y: axis(1) };
}

// Calls visit(first, end) for runs of cells that cover a box, in the section's own units.
function forCellsIn(section, left, top, right, bottom, visit) {
  const line = (value) => Math.max(0, Math.min(127, Math.floor(value / 512)));
  for (let row = line(top); row <= line(bottom); row++) {
    visit(section.starts[row * 128 + line(left)], section.starts[row * 128 + line(right) + 1]);
  }
}

function toPixel(hex, alpha) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return (alpha << 24) | (b << 16) | (g << 8) | r;
}

// Canvas paths are too slow for a million dots, and WebGL is missing on many remote desktops.
function paintDots(image, section, indices, colours, view) {
  const { width, height } = image;
  const pixels = new Uint32Array(image.data.buffer).fill(section.backdrop ? 0 : 0xffffffff);
  const { x, y } = section;
  const { scale, left, top } = view;
  // Dots shrink against the tissue as one zooms in, until cells stand apart.
  const full = section.radius * scale;
  const radius = section.backdrop ? Math.min(full * 0.9, 200) : Math.min(full * 1.2, 4 + full / 3, 24);
  const reach = Math.floor(radius);
  const spans = Int32Array.from({ length: 2 * reach + 1 }, (_, i) =>
    Math.floor(Math.sqrt(radius ** 2 - (i - reach) ** 2)));
  const rim = radius / scale;
  const paint = (first, end) => {
    for (let i = first; i < end; i++) {
      const column = Math.floor((x[i] - left) * scale);
      const row = Math.floor((y[i] - top) * scale);
      const colour = colours[indices[i]];
      for (let r = Math.max(row - reach, 0); r <= row + reach && r < height; r++) {
        const span = spans[r - row + reach];
        const last = r * width + Math.min(column + span, width - 1);
        for (let at = r * width + Math.max(column - span, 0); at <= last; at++) pixels[at] = colour;
      }
    }
  };
  forCellsIn(section, left - rim, top - rim, left + width / scale + rim, top + height / scale + rim, paint);
}

// `colourOf` gives a filled area's colour by its label.
function paintOverlays(context, overlays, outlines, colourOf, { scale, left, top }) {
  if (overlays[0]?.fills.length) context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
  Object.assign(context, { lineWidth: (1.5 * devicePixelRatio) / scale, lineJoin: "round" });
  for (const { label, path } of overlays[0]?.fills.length ? outlines[0] : []) {
    context.fillStyle = colourOf(label);
    context.fill(path);
  }
  for (let i = overlays.length - 1; i >= 0; i--) {
    context.strokeStyle = overlays[i].reference ? "#fff" : "#000";
    for (const { path } of outlines[i]) context.stroke(path);
  }
  context.resetTransform();
}

function paintBackdrop(context, picture, { backdrop, origin, unit }, { scale, left, top }) {
  context.save();
  context.globalCompositeOperation = "destination-over";
  context.setTransform(scale / unit, 0, 0, scale / unit, -(left + origin[0] / unit) * scale, -(top + origin[1] / unit) * scale);
  context.transform(...backdrop.placement);
  context.drawImage(picture, 0, 0);
  context.restore();
}

function nearestCell(section, x, y, within) {
  let nearest = -1;
  let least = within ** 2;
  forCellsIn(section, x - within, y - within, x + within, y + within, (first, end) => {
    for (let i = first; i < end; i++) {
      const distance = (section.x[i] - x) ** 2 + (section.y[i] - y) ** 2;
      if (distance < least) [nearest, least] = [i, distance];
    }
  });
  return nearest;
}

function valueText(layer, index) {
  if (index === 0) return "none";
  if (layer.labels) return layer.labels[index - 1];
  return (layer.low + ((layer.high - layer.low) * (index - 1)) / (layer.colours.length - 1)).toPrecision(3);
}

class MapView {
  constructor(part) {
    this.part = part;
    this.layer = 0;
    this.chosen = -1;
    this.canvas = html("canvas", {
      role: "img",
      "aria-label": "Map of cells",
      onwheel: (event) => this.zoom(event),
      onpointerdown: (event) => this.canvas.setPointerCapture(event.pointerId),
      onpointermove: (event) => this.move(event),
      onpointerleave: () => showTooltip(),
      ondblclick: () => this.fit(),
    });
    this.opacity = html("input", { type: "range", max: 255, value: 170, oninput: () => this.show(this.layer, this.chosen) });
    this.picture = html("img", { onload: () => this.redraw() });
    this.legend = html("div");
    this.caption = html("span", { class: "note" });
    const options = part.sections.map((section) => html("option", {}, section.name));
    this.nodes = [
      html("div", { class: "controls" },
        html("select", { "aria-label": "Section", onchange: (e) => this.open(e.target.selectedIndex) }, options),
        switcher(part.layers.map((layer) => layer.name), (index) => this.show(index, -1)),
        part.sections.some((section) => section.backdrop) ? html("label", {}, "Opacity ", this.opacity) : [],
        html("button", { onclick: () => this.fit() }, "Reset view"),
        this.caption),
      html("div", { class: "map" }, this.canvas, this.legend),
    ];
    this.open(0);
    new ResizeObserver(() => this.fit()).observe(this.canvas);
  }

  open(index) {
    const { count, cells } = (this.section = unpack(this.part.sections[index]));
    if (this.section.backdrop) this.picture.src = `data:image/jpeg;base64,${this.section.backdrop.jpeg}`;
    const shown = count < cells ? `a random ${formatNumber(count)} of ` : "";
    const lines = this.part.overlays.map(({ name, reference }) => ` ${reference ? "White" : "Black"} lines: ${name}.`);
    this.caption.textContent = `${shown}${formatNumber(cells)} ${this.section.backdrop ? "patches" : "cells"}.${lines.join("")} Drag to pan, scroll to zoom.`;
    this.show(this.layer, -1);
    this.fit();
  }

  // `chosen` is the one label to leave in colour, or -1 for all.
  show(index, chosen) {
    const layer = this.part.layers[index];
    this.layer = index;
    this.chosen = chosen;
    const dimmed = (i) => chosen >= 0 && i !== chosen;
    const colours = layer.colours.map((colour, i) => (dimmed(i) ? "#efefef" : colour));
    this.hexColours = colours;
    const alpha = this.section.backdrop ? this.opacity.valueAsNumber : 255;
    this.colours = Uint32Array.from([this.part.missing, ...colours], (hex) => toPixel(hex, alpha));
    this.legend.className = layer.labels?.length > 24 ? "legend long" : "legend";
    if (layer.labels) {
      this.legend.replaceChildren(...layer.labels.map((label, i) =>
        html("button", { class: dimmed(i) ? "dimmed" : "", onclick: () => this.show(index, i === chosen ? -1 : i) },
          swatch(layer.colours[i]), label)));
    } else {
      const ramp = html("div", { class: "ramp", style: `background: linear-gradient(to top, ${layer.colours})` });
      this.legend.replaceChildren(formatNumber(layer.high), ramp, formatNumber(layer.low));
    }
    this.redraw();
  }

  fit() {
    const width = Math.round(this.canvas.clientWidth * devicePixelRatio);
    const height = Math.round(this.canvas.clientHeight * devicePixelRatio);
    if (width === 0 || height === 0) return;
    Object.assign(this.canvas, { width, height });
    this.image = new ImageData(width, height);
    const [across, down] = this.section.size;
    const scale = 0.94 * Math.min(width / across, height / down);
    this.view = { scale, fitted: scale, left: (across - width / scale) / 2, top: (down - height / scale) / 2 };
    this.redraw();
  }

  redraw() {
    if (this.pending || !this.image) return;
    this.pending = requestAnimationFrame(() => {
      this.pending = 0;
      paintDots(this.image, this.section, this.section.layers[this.layer], this.colours, this.view);
      const context = this.canvas.getContext("2d");
      context.putImageData(this.image, 0, 0);
      if (this.section.backdrop && this.picture.complete) paintBackdrop(context, this.picture, this.section, this.view);
      paintOverlays(context, this.part.overlays, this.section.outlines, (label) => this.hexColours[label], this.view);
    });
  }

  under(event) {
    const { scale, left, top } = this.view;
    return [left + (event.offsetX * devicePixelRatio) / scale, top + (event.offsetY * devicePixelRatio) / scale];
  }

  zoom(event) {
    event.preventDefault();
    const [x, y] = this.under(event);
    const { view } = this;
    const wanted = view.scale * Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002));
    const factor = Math.min(Math.max(wanted, view.fitted / 2), view.fitted * 300) / view.scale;
    view.left = x - (x - view.left) / factor;
    view.top = y - (y - view.top) / factor;
    view.scale *= factor;
    this.redraw();
  }

  move(event) {
    const [x, y] = this.under(event);
    if (event.buttons && this.held) {
      this.view.left += this.held[0] - x;
      this.view.top += this.held[1] - y;
      showTooltip();
      this.redraw();
      return;
    }
    this.held = [x, y];
    const { section } = this;
    const cell = nearestCell(section, x, y, Math.max(section.radius, (6 * devicePixelRatio) / this.view.scale));
    if (cell < 0) return showTooltip();
    const place = [section.x, section.y].map((axis, i) =>
      Number((section.origin[i] + axis[cell] * section.unit).toPrecision(5)));
    const lines = this.part.layers.map((layer, i) => `${layer.name}: ${valueText(layer, section.layers[i][cell])}`)
      .filter((_, i, all) => all.length <= 6 || i === this.layer);
    showTooltip(event, [...lines, `x ${place[0]}, y ${place[1]}`].join("\n"));
  }
}
