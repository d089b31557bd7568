function skippedSection() {
  const total = data.skipped.reduce((sum, { count }) => sum + count, 0);
  return [
    "Skipped inputs",
    soft(total ? `${counted(total, "input")} could not be used; skipped.csv lists them all.` : "None."),
    data.skipped.map(({ reason, count, examples }) => html("details", {},
      html("summary", {}, html("b", {}, number(count)), reason),
      html("ul", {}, examples.map(([path, why]) => html("li", {}, why === reason ? path : `${path}: ${why}`))))),
  ];
}

const sections = Object.entries({
  field: fieldSection(),
  coverage: coverageSection(),
  growth: growthSection(),
  audit: auditSection(),
  quality: qualitySection(),
  skipped: skippedSection(),
}).filter(([, parts]) => parts);

const banners = [
  data.synthetic && "Synthetic data: these images were drawn, and show no real plant.",
  !data.finished && "Unfinished: the run that makes this dataset has not ended. Run it again.",
  data.objection && data.check,
  data.unreadable && `${counted(data.unreadable, "image")} could not be read. Run: terraprep verify`,
];

function splitCounts(split, n) {
  const { images: count, plots, classes } = data.counts[split];
  const parts = [counted(count, "image"), plots && counted(plots, "plot"), `${number(classes)} of ${counted(data.classes.length, "class")}`];
  return html("span", {}, side(n), `\u2002${parts.filter(Boolean).join(", ")}`);
}

document.title = `${data.name}: dataset report`;
fill(document.querySelector("main"), {}, [
  html("header", {},
    html("h1", {}, data.name),
    html("div", { class: "counts" }, SPLITS.map(splitCounts)),
    !data.objection && data.check && soft(data.check),
    banners.filter(Boolean).map((text) => html("p", { class: "banner" }, text)),
    html("nav", {}, sections.map(([id, [title]]) => html("a", { href: `#${id}` }, title)))),
  sections.map(([id, [title, ...parts]]) => html("section", { id }, html("h2", {}, title), ...parts)),
]);
