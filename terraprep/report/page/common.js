"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const { images } = data;
const SPLITS = ["train", "test"];
const everyImage = images.path.map((_, image) => image);

// Children that are strings become text nodes, so a label can never become markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
const className = (label) => data.classes[label] ?? "no label";
const soft = (...children) => html("p", { class: "soft" }, children);
const side = (split) => html("span", { class: `side ${SPLITS[split]}` }, SPLITS[split]);
const inBrief = (names) => names.slice(0, 12).join(", ") + (names.length > 12 ? `, and ${names.length - 12} more` : "");
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

// The gantry's plot names all start alike.
const unitName = (name) => {
  const short = name.replace(/^.* (?=Range \d+ Column)/, "");
  return short === name && !/^p(lot|lant)/i.test(name) ? `${data.unit} ${name}` : short;
};

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

function legend(...entries) {
  const swatch = (attributes) => svg("svg", { viewBox: "0 0 14 14" }, svg("rect", { x: 1, y: 1, width: 12, height: 12, ...attributes }));
  return html("div", { class: "legend" }, entries.filter(Boolean).map(([look, text]) => html("span", {}, swatch(look), text)));
}

const pressable = (action) => ({
  role: "button",
  tabindex: 0,
  onclick: action,
  onkeydown: (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    action();
  },
});

// Builds only what is asked for, so that a large dataset opens at once.
function paged(items, perPage, container, build) {
  let shown = 0;
  const more = html("button", { onclick: () => showMore() });
  function showMore() {
    fill(container, {}, items.slice(shown, (shown += perPage)).map(build));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(Math.max(0, items.length - shown))} left)`;
  }
  showMore();
  return html("div", {}, container, more);
}
