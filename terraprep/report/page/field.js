function fieldSection() {
  const field = data.field ?? plantGrid();
  if (!field) return null;
  const count = (plot) => imagesOfUnit.get(plot.unit < 0 ? null : plot.unit)?.length ?? 0;
  const flagged = new Set(data.audit.flagged);
  const most = largest(field.plots.map(count));
  const empty = field.plots.filter((plot) => plot.split && !count(plot));
  const rank = (plot) => (flagged.has(plot.name) ? 2 : +Boolean(plot.split));
  const shape = (plot) => {
    const said = `${unitName(plot.name)}: ${plot.label ?? "no label"}, ${plot.split ?? "not selected"}, ${counted(count(plot), "image")}`;
    const looks = ["plot", plot.split, plot.split && !count(plot) && "empty", flagged.has(plot.name) && "flagged"];
    const attributes = count(plot) ? { "fill-opacity": 0.35 + (0.65 * count(plot)) / most, ...pressable(() => showUnit(plot.unit)) } : {};
    return svg("path", { d: plot.path, class: looks.filter(Boolean).join(" "), "data-name": plot.name, ...attributes }, svg("title", {}, said));
  };
  const [width, height] = field.size;
  const px = Math.max(width / 1140, height / 580); // The map's units in a pixel of the page.
  const map = svg("svg", { class: "map", viewBox: `0 0 ${width} ${height + (data.field ? 30 * px : 0)}` },
    [...field.plots].sort((a, b) => rank(a) - rank(b)).map(shape),
    data.field ? compass(field, px) : field.labels);
  const selected = field.plots.filter((plot) => plot.split).length;
  return [
    data.field ? "Field" : "Plants",
    soft(`${number(selected - empty.length)} of ${counted(selected, data.unit)} have images, up to ${number(most)} each; more is darker. Click a ${data.unit} to see them.`),
    map,
    legend(
      ...SPLITS.map((split) => [{ class: `plot ${split}` }, split]),
      empty.length && [{ class: "plot train empty" }, "selected, with no image"],
      selected < field.plots.length && [{ class: "plot" }, "not selected"],
      flagged.size && [{ class: "plot empty flagged" }, "flagged by the audit"]),
  ];
}

function compass(field, px) {
  const metres = [1, 2, 5].map((m) => m * 10 ** Math.floor(Math.log10(150 * px))).findLast((m) => m <= 150 * px);
  return svg("g", { transform: `translate(0 ${field.size[1]}) scale(${px}) translate(0 20)` },
    svg("path", { class: "rule", d: `M0 -4V0H${metres / px}V-4` }),
    svg("text", { x: metres / px + 6, y: 2 }, `${metres} m`),
    svg("path", { class: "rule", d: "M0 9V-9M-3 -4L0 -9L3 -4", transform: `translate(${metres / px + 70} -2) rotate(${field.north})` }),
    svg("text", { x: metres / px + 84, y: 2 }, "north"));
}

// Photographs have no map, so each plant gets a square in its class's row.
function plantGrid() {
  const units = data.units.map((name, unit) => ({ name, unit, first: imagesOfUnit.get(unit)[0] }));
  units.sort((a, b) => images.label[a.first] - images.label[b.first] || images.split[a.first] - images.split[b.first]);
  const across = 42, plots = [], labels = [];
  let y = 0;
  for (const [label, some] of groupBy(units, (unit) => images.label[unit.first])) {
    labels.push(svg("text", { x: 190, y: y + 14, "text-anchor": "end" }, className(label).slice(0, 30)));
    some.forEach(({ name, unit, first }, n) => {
      const path = `M${200 + (n % across) * 22} ${y + Math.floor(n / across) * 22}h20v20h-20Z`;
      plots.push({ name, unit, path, label: className(label), split: SPLITS[images.split[first]] });
    });
    y += Math.ceil(some.length / across) * 22 + 4;
  }
  return plots.length ? { size: [1140, y], plots, labels } : null;
}
