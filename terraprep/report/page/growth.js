// Each row is a heading and its images. The dates head the columns where the rows share them.
function sheetTable(rows) {
  const columns = Array.from({ length: largest(rows.map(([, some]) => some.length)) }, (_, column) =>
    [...new Set(rows.map(([, some]) => some[column]).filter((image) => image >= 0).map(momentOf))]);
  const isAligned = columns.every((dates) => dates.length <= 1);
  return html("table", {},
    isAligned && html("thead", {}, html("tr", {}, html("th"), columns.map(([date]) => html("th", {}, date)))),
    html("tbody", {}, rows.map(([heading, some]) => html("tr", {},
      html("th", {}, heading.filter(Boolean).map((line) => html("div", {}, line))),
      some.map((image) => html("td", {}, tile(image, !isAligned && image >= 0 && momentOf(image))))))));
}

function growthSection() {
  if (!data.sheets.length) return null;
  const sheet = ({ label, rows }) => {
    const headed = rows.map((some) => {
      const first = some.find((image) => image >= 0);
      return [[side(images.split[first]), data.unit === "plot" && placeOf(first)], some];
    });
    return html("div", { class: "sheet" }, html("h3", {}, className(label)), sheetTable(headed));
  };
  const list = html("div");
  const show = (typed) => {
    const found = data.sheets.filter(({ label }) => className(label).toLowerCase().includes(typed.trim().toLowerCase()));
    list.replaceChildren(found.length ? paged(found, 12, html("div", { class: "sheets" }), sheet) : soft("No class has that name."));
  };
  show("");
  return [
    "Growth",
    soft(data.unit === "plot" ? "A training plot above a test plot of each class, across the dates. The two should look alike." : "Training images above test images of each class, across the dates."),
    data.sheets.length > 12 && html("input", { type: "search", placeholder: "Find a class", "aria-label": "Find a class", oninput: (event) => show(event.target.value) }),
    list,
  ];
}
