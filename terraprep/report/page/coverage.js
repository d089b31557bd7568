function coverageSection() {
  const { moments } = data;
  const labels = [...data.classes.keys(), ...(images.label.includes(-1) ? [-1] : [])];
  const key = (split, label, moment) => ((label + 1) * moments.length + moment) * 2 + split;
  const cells = groupBy(everyImage, (n) => key(images.split[n], images.label[n], images.moment[n]));
  const most = largest([...cells.values()].map((some) => some.length));
  const seen = new Set(images.moment);
  const has = (split, label) => moments.some((_, moment) => cells.has(key(split, label, moment)));
  const shorten = (text, letters) => (text.length > letters ? `${text.slice(0, letters - 1)}…` : text);
  const left = 16 + 7 * largest(labels.map((label) => shorten(className(label), 26).length));
  const top = 30 + 5.2 * largest(moments.map((moment) => shorten(moment, 20).length));
  const width = Math.min(44, Math.max(2, ((1100 - left) / 2 - 30) / moments.length));
  const height = labels.length > 30 ? 13 : 22;
  const panelWidth = moments.length * width;

  // Days with images are named first, and then others where there is room.
  const named = [];
  for (const [some, room] of [[[...seen].sort((a, b) => a - b), 22], [moments.keys(), 60]])
    for (const moment of some) if (named.every((other) => Math.abs(other - moment) * width >= room)) named.push(moment);

  function panel(split) {
    const shades = new Map(); // One path a shade: a rectangle a cell would be slow to draw.
    labels.forEach((label, row) => moments.forEach((_, moment) => {
      const shade = Math.ceil((5 * (cells.get(key(split, label, moment))?.length ?? 0)) / most);
      const across = width > 5 ? width - 1 : width;
      shades.set(shade, `${shades.get(shade) ?? ""}M${moment * width} ${row * height}h${across}v${height - 1}h${-across}Z`);
    }));
    const tip = svg("title");
    const at = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(grid.getScreenCTM().inverse());
      const label = labels[Math.floor(point.y / height)], moment = Math.floor(point.x / width);
      return [`${className(label)}, ${moments[moment]}`, cells.get(key(split, label, moment)) ?? []];
    };
    const grid = svg("g", {
      class: "calendar",
      onmousemove: (event) => (tip.textContent = `${at(event)[0]}: ${counted(at(event)[1].length, "image")}`),
      onclick: (event) => at(event)[1].length && showCrops(...at(event)),
    }, tip, [...shades].map(([shade, d]) => svg("path", shade ? { d, class: "filled", "fill-opacity": 0.3 + 0.14 * shade } : { d, class: "gap" })));
    const dates = named.map((moment) =>
      svg("text", { transform: `translate(${(moment + 0.5) * width + 3} -5) rotate(-55)` }, shorten(moments[moment], 20)));
    return svg("g", { class: SPLITS[split], transform: `translate(${left + split * (panelWidth + 50)} ${top})` },
      svg("text", { class: "side", y: 14 - top }, SPLITS[split]), dates, grid);
  }

  const isLacking = (label) => label >= 0 && !(has(0, label) && has(1, label));
  const names = labels.map((label, row) => svg("text",
    { x: left - 8, y: top + (row + 0.5) * height + 4, "text-anchor": "end", class: isLacking(label) ? "alarm" : null },
    shorten(className(label), 26)));
  const bare = [...moments.keys()].filter((moment) => !seen.has(moment));
  const spans = [...groupBy(bare.entries(), ([n, moment]) => moment - n).values()].map((run) =>
    [...new Set([moments[run[0][1]], moments[run.at(-1)[1]]])].join(" to "));
  const lacking = SPLITS.map((_, split) => data.classes.filter((_, label) => !has(split, label)));
  const gaps = [
    ["Days with no images", bare.length, spans],
    ...SPLITS.map((split, n) => [`Classes with no ${split} images`, lacking[n].length, lacking[n]]),
  ].filter(([, count]) => count);
  return [
    "Images by class and day",
    gaps.length ? gaps.map(([what, count, found]) => soft(html("b", {}, `${what} (${count}): `), inBrief(found))) : soft("Every class has images in both splits."),
    legend(...SPLITS.map((split) => [{ class: `filled ${split}` }, `${split}, up to ${counted(most, "image")}`]), [{ class: "gap" }, "none"]),
    html("div", { class: "scroll" }, svg("svg", { width: left + 2 * panelWidth + 90, height: top + labels.length * height + 4, style: "margin-top: 10px" }, names, panel(0), panel(1))),
  ];
}
