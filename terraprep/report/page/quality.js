function histogram(title, values, limit, marks = []) {
  const bins = 40, width = 340, height = 100;
  const counts = SPLITS.map(() => new Array(bins).fill(0));
  values.forEach((value, image) => {
    if (value !== null) counts[images.split[image]][Math.min(bins - 1, Math.floor((value / limit) * bins))]++;
  });
  const most = largest(counts[0].map((count, bin) => count + counts[1][bin]));
  const scaled = (count) => count && Math.max(1.5, (count / most) * (height - 3));
  const bars = counts.map((some, split) => some.map((count, bin) => count > 0 &&
    svg("rect", {
      class: `filled ${SPLITS[split]}`, x: (bin * width) / bins, width: width / bins - 1, height: scaled(count),
      y: height - scaled(count) - (split ? scaled(counts[0][bin]) : 0),
    }, svg("title", {}, counted(count, "image")))));
  const ticks = [0, 0.5, 1].map((share, n) =>
    svg("text", { x: share * width, y: height + 15, "text-anchor": ["start", "middle", "end"][n] }, number(share * limit)));
  return html("div", {}, html("h3", {}, title), svg("svg", { viewBox: `0 0 ${width} ${height + 20}` }, bars, ticks,
    svg("path", { class: "rule", d: `M0 ${height}H${width}` }),
    marks.map((mark) => svg("path", { class: "rule", "stroke-dasharray": "3 3", d: `M${(mark / limit) * width} 0V${height}` }))));
}

function qualitySection() {
  const sharpest = Float64Array.from(images.sharpness).sort()[Math.floor(0.99 * (everyImage.length - 1))] || 1;
  const step = 2 * 10 ** Math.floor(Math.log10(sharpest) - 0.3);
  const exposure = (image) => `exposure ${Math.round(images.exposure[image])}`;
  const kinds = [
    ["darkest", "Darkest", exposure],
    ["brightest", "Brightest", exposure],
    ["blurriest", "Least sharp", (image) => `sharpness ${number(Math.round(images.sharpness[image]))}`],
    ["barest", "Least green for their date", (image) => `green ${Math.round(100 * images.green_cover[image])} %`],
  ];
  const flags = Object.entries(data.flags).map(([flag, count]) => `${flag} (${number(count)})`);
  return [
    "Quality",
    soft(flags.length ? `Flags: ${flags.join(", ")}.` : "No image is flagged.", " The dashed lines are the limits of good exposure."),
    html("div", { class: "pair" },
      histogram("Exposure (mean grey)", images.exposure, 256, [30, 195]),
      histogram("Sharpness", images.sharpness, Math.ceil(sharpest / step) * step),
      histogram("Green cover (%)", images.green_cover.map((share) => share && 100 * share), 100)),
    legend(...SPLITS.map((split) => [{ class: `filled ${split}` }, split])),
    kinds.map(([kind, title, figure]) => html("div", { class: "worst", id: kind }, html("h3", {}, title),
      html("div", { class: "strip" }, data.worst[kind].map((image) =>
        tile(image, html("b", {}, figure(image)), className(images.label[image]), momentOf(image)))))),
  ];
}
