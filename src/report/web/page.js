function factText(value) {
  if (Array.isArray(value)) return value.map(factText).join(", ");
  if (typeof value === "number") return formatNumber(value);
  if (value === null || typeof value !== "object") return String(value ?? "none");
  return Object.entries(value).map(([name, item]) => `${name} ${factText(item)}`).join(", ");
}

function drawFacts({ facts }) {
  const isGroup = ([, value]) => value !== null && typeof value === "object" && !Array.isArray(value);
  const group = (title, entries) => html("div", {}, html("h3", {}, title), html("table", {},
    entries.map(([name, value]) => html("tr", {}, html("th", {}, name.replaceAll("_", " ")), html("td", {}, factText(value))))));
  const entries = Object.entries(facts);
  return html("div", { class: "row facts" },
    group("run", entries.filter((entry) => !isGroup(entry))),
    entries.filter(isGroup).map(([title, value]) => group(title, Object.entries(value))));
}

function drawTable({ rows }) {
  const keys = Object.keys(rows[0]);
  return html("div", { class: "scroll tall" }, html("table", { class: "scores" },
    html("tr", {}, keys.map((key) => html("th", {}, key.replaceAll("_", " ")))),
    rows.map((row) => html("tr", {}, keys.map((key) => html("td", {}, row[key] === null ? "" : factText(row[key])))))));
}

const DRAW = {
  facts: drawFacts,
  map: (part) => new MapView(part).nodes,
  scores: drawScores,
  confusion: drawConfusion,
  curves: drawCurves,
  charts: drawCharts,
  dots: drawDots,
  table: drawTable,
};

for (const part of JSON.parse(document.getElementById("parts").textContent)) {
  document.querySelector("main").append(html("section", document.getElementById(part.kind) ? {} : { id: part.kind },
    html("h2", {}, part.heading), part.note ? html("p", { class: "note" }, part.note) : [], DRAW[part.kind](part)));
}
