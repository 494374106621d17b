const SERIES = ["#1f5fbf", "#e08a1e", "#2f9e6e", "#a04fb5", "#d1495b", "#17a2b8", "#7a6a3a", "#6b7280",
  "#8fb339", "#f28fb1", "#1c2330", "#9ec5fe", "#c9b458", "#00564d"];
const seriesColour = (index) => SERIES[index % SERIES.length];

// A linear scale over round ticks that cover the values.
function axisFor(values, from, to) {
  const finite = values.filter(Number.isFinite);
  const low = Math.min(...finite);
  const most = Math.max(...finite);
  const high = Math.max(most, low + (Math.abs(low) || most || 1) * 1e-3);
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= (high - low) / 6);
  const first = Math.floor(low / step);
  const count = Math.ceil(high / step) - first;
  const ticks = Array.from({ length: count + 1 }, (_, i) => Number(((first + i) * step).toPrecision(10)));
  return { ticks, at: (value) => from + ((to - from) * (value - ticks[0])) / (count * step) };
}

function gridLines(axis, left, right) {
  return axis.ticks.map((tick) => [
    svg("line", { x1: left, x2: right, y1: axis.at(tick), y2: axis.at(tick), stroke: "#e8ebf0" }),
    svg("text", { x: left - 6, y: axis.at(tick) + 4, "text-anchor": "end" }, formatNumber(tick)),
  ]);
}

function figure(width, height, ...children) {
  return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, children);
}

function seriesKey(names, all = names) {
  return html("div", { class: "key" }, names.map((name) => html("span", {}, swatch(seriesColour(all.indexOf(name))), name)));
}

function scoreChart(methods, folds, score) {
  const band = Math.min(150, 1000 / folds.length);
  const y = axisFor(methods.flatMap((method) => folds.map((fold) => score(method, fold))), 230, 10);
  const marks = folds.map((fold, f) => {
    const middle = 50 + band * (f + 0.5);
    const dots = methods.map((method, m) => {
      const value = score(method, fold);
      const cx = middle + (m - (methods.length - 1) / 2) * Math.min(14, band / Math.max(7, methods.length + 2));
      const shape = { cx, cy: y.at(value), r: m === 0 ? 6 : 4.5, fill: seriesColour(m) };
      return svg("circle", { ...shape, ...hint(`${method}\n${fold}: ${value.toFixed(3)}`) });
    });
    const label = shorten(fold, Math.max(2, Math.floor(band / 7.5)));
    return [dots, svg("text", { x: middle, y: 252, "text-anchor": "middle" }, label)];
  });
  return figure(60 + band * folds.length, 262, gridLines(y, 50, 50 + band * folds.length), marks);
}

function scoreTable(methods, folds, score) {
  const columns = [...folds.map((fold) => (method) => score(method, fold))];
  columns.unshift((method) => folds.reduce((sum, fold) => sum + score(method, fold), 0) / folds.length);
  const cell = (method, column) =>
    html("td", { class: column(method) === Math.max(...methods.map(column)) ? "best" : "" }, column(method).toFixed(3));
  return html("div", { class: "scroll" }, html("table", { class: "scores" },
    html("tr", {}, ["Method", "Mean", ...folds].map((name) => html("th", {}, shorten(name, 24)))),
    methods.map((method, m) => html("tr", {},
      html("td", {}, swatch(seriesColour(m)), " ", method), columns.map((column) => cell(method, column))))));
}

function drawScores({ rows }) {
  const metrics = { accuracy: "Accuracy", balanced_accuracy: "Balanced accuracy", macro_f1: "Macro F1" };
  const [methods, folds] = ["method", "fold"].map((key) => [...new Set(rows.map((row) => row[key]))]);
  const body = html("div");
  const show = (index) => {
    const score = (method, fold) =>
      rows.find((row) => row.method === method && row.fold === fold)[Object.keys(metrics)[index]];
    body.replaceChildren(scoreChart(methods, folds, score), scoreTable(methods, folds, score));
  };
  show(0);
  return [html("div", { class: "controls" }, switcher(Object.values(metrics), show)), body];
}

function drawConfusion({ classes, counts, unit }) {
  const side = Math.max(4, Math.min(46, Math.floor(760 / classes.length)));
  const names = classes.map((name) => shorten(name, 26));
  const margin = 34 + 7.5 * Math.max(...names.map((name) => name.length));
  const size = side * classes.length;
  const squares = counts.map((row, r) => {
    const total = row.reduce((sum, count) => sum + count, 0);
    return row.map((count, c) => {
      if (count === 0) return [];
      const share = count / total;
      const [x, y] = [margin + c * side, r * side];
      const text = `${classes[r]} predicted as ${classes[c]}\n${formatNumber(count)} ${unit}, ${(100 * share).toFixed(1)}%`;
      const fill = `hsl(216 72% ${97 - 62 * Math.sqrt(share)}%)`;
      const style = `fill: ${share > 0.4 ? "#fff" : "#1c2330"}; pointer-events: none`;
      return [
        svg("rect", { x, y, width: side, height: side, fill, ...hint(text) }),
        side < 28 || share < 0.005 ? [] :
          svg("text", { x: x + side / 2, y: y + side / 2 + 4, "text-anchor": "middle", style }, `${Math.round(100 * share)}%`),
      ];
    });
  });
  const label = (x, y, turn, anchor, text) =>
    svg("text", { transform: `translate(${x} ${y}) rotate(${turn})`, "text-anchor": anchor }, text);
  const labels = side < 11 ? [] : names.map((name, i) => [
    label(margin - 6, (i + 0.5) * side + 4, 0, "end", name),
    label(margin + (i + 0.5) * side + 4, size + 6, -90, "end", name),
  ]);
  return figure(margin + size + 2, size + margin, squares, labels,
    svg("rect", { x: margin, y: 0.5, width: size, height: size, fill: "none", stroke: "#dfe3ea" }),
    label(12, size / 2, -90, "middle", "Reference"), label(margin + size / 2, size + margin - 4, 0, "middle", "Predicted"));
}

function doublingAxis(values, from, to) {
  const ticks = [...new Set(values)].sort((a, b) => a - b);
  const span = Math.log(ticks.at(-1) / ticks[0]) || 1;
  return { ticks, at: (value) => from + ((to - from) * Math.log(value / ticks[0])) / span };
}

// `names` lists the series of all the charts that share their colours.
function lineChart({ title, x: xTitle, doubling, curves }, names = Object.keys(curves)) {
  const all = Object.entries(curves).map(([name, { steps, values, errors }]) => ({
    name,
    colour: seriesColour(names.indexOf(name)),
    points: steps.map((step, j) => ({ step, value: values[j], error: errors?.[j] ?? 0 })).filter((p) => p.value !== null),
  }));
  const points = all.flatMap((curve) => curve.points);
  if (points.length === 0) return [];
  const steps = points.map((p) => p.step);
  const x = doubling ? doublingAxis(steps, 85, 475) : axisFor([0, ...steps], 70, 490);
  const y = axisFor(points.flatMap((p) => [p.value - p.error, p.value + p.error]), 220, 10);
  const lines = all.map(({ name, colour, points }) => [
    svg("polyline", {
      points: points.map((p) => `${x.at(p.step)},${y.at(p.value)}`).join(" "), fill: "none", stroke: colour, "stroke-width": 1.5,
    }),
    points.length > 20 ? [] : points.map(({ step, value, error }) => [
      svg("line", { x1: x.at(step), x2: x.at(step), y1: y.at(value - error), y2: y.at(value + error), stroke: colour }),
      svg("circle", {
        cx: x.at(step), cy: y.at(value), r: 3, fill: colour, ...hint(`${name}\n${formatNumber(step)}: ${formatNumber(value)}`),
      }),
    ]),
  ]);
  const ticks = x.ticks.map((tick) => svg("text", { x: x.at(tick), y: 238, "text-anchor": "middle" }, formatNumber(tick)));
  return html("div", { style: "max-width: 515px" }, html("h3", {}, title),
    figure(515, 260, gridLines(y, 70, 490), ticks, lines, svg("text", { x: 280, y: 256, "text-anchor": "middle" }, xTitle)),
    seriesKey(Object.keys(curves), names));
}

function drawCurves({ charts }) {
  return html("div", { class: "row" }, Object.entries(charts).map(([title, curves]) => lineChart({ title, x: "Step", curves })));
}

function drawCharts({ charts }) {
  const names = [...new Set(charts.flatMap((chart) => Object.keys(chart.curves)))];
  return html("div", { class: "row" }, charts.map((chart) => lineChart(chart, names)));
}

function drawDots(part) {
  const rows = part.rows.filter((row) => row.value !== null);
  if (rows.length === 0) return [];
  const [labels, series] = ["label", "series"].map((key) => [...new Set(rows.map((row) => row[key]))]);
  const left = 20 + 7.5 * Math.max(...labels.map((label) => shorten(label, 36).length));
  const x = axisFor(rows.flatMap((row) => [row.value, row.low, row.high]), left, left + 560);
  const y = (label) => 32 + 22 * labels.indexOf(label);
  const bottom = 22 * labels.length + 24;
  const grid = x.ticks.map((tick) => [
    svg("line", { x1: x.at(tick), x2: x.at(tick), y1: 18, y2: bottom, stroke: "#e8ebf0" }),
    [12, bottom + 16].map((at) => svg("text", { x: x.at(tick), y: at, "text-anchor": "middle" }, formatNumber(tick))),
  ]);
  const names = labels.map((label) => svg("text", { x: left - 10, y: y(label) + 4, "text-anchor": "end" }, shorten(label, 36)));
  const marks = rows.toReversed().map(({ label, series: name, value, low, high }) => {
    const colour = seriesColour(series.indexOf(name));
    return [
      svg("line", { x1: x.at(low ?? value), x2: x.at(high ?? value), y1: y(label), y2: y(label), stroke: colour, "stroke-width": 2 }),
      svg("circle", { cx: x.at(value), cy: y(label), r: 4.5, fill: colour, ...hint(`${label}\n${name}: ${formatNumber(value)}`) }),
    ];
  });
  return [seriesKey(series), figure(left + 590, bottom + 24, grid, names, marks)];
}
