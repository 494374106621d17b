"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  // Strings are appended as text nodes, so they are never read as markup.
  node.append(...children.flat(Infinity));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function swatch(colour) {
  return html("span", { class: "swatch", style: `background: ${colour}` });
}

function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? letters.slice(0, most - 1).join("") + "…" : text;
}

function formatNumber(value) {
  return Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(4)));
}

// Buttons of which one is pressed, or a list if they would not fit.
function switcher(names, choose) {
  if (names.length > 6) {
    return html("select", { "aria-label": "Layer", onchange: (event) => choose(event.target.selectedIndex) },
      names.map((name) => html("option", {}, name)));
  }
  const press = (index) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    choose(index);
  };
  const buttons = names.map((name, i) =>
    html("button", { "aria-pressed": i === 0, onclick: () => press(i) }, name));
  return html("div", { class: "switch" }, buttons);
}

const tooltip = document.body.appendChild(html("div", { class: "tooltip", hidden: "" }));

function showTooltip(event, text) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 24)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
}

function hint(text) {
  return { onpointermove: (event) => showTooltip(event, text), onpointerleave: () => showTooltip() };
}
