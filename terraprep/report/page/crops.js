const dialog = document.querySelector("dialog");
const imagesOfUnit = groupBy(everyImage, (image) => images.unit[image]);
const fileUrl = (image) => `${data.root}/${images.path[image]}`.split("/").map(encodeURIComponent).join("/");
const momentOf = (image) => data.moments[images.moment[image]];
const placeOf = (image) => (images.unit[image] < 0 ? "" : unitName(data.units[images.unit[image]]));

// The page's own small copy and the crop's file stand in for each other.
function picture(image, preferFile = false) {
  const copy = data.thumbnails[image] && `data:image/jpeg;base64,${data.thumbnails[image]}`;
  const sources = (preferFile ? [fileUrl(image), copy] : [copy, fileUrl(image)]).filter(Boolean);
  const next = () => (sources.length ? (img.src = sources.shift()) : img.replaceWith(html("div", { class: "missing" }, "file not found")));
  const img = html("img", { alt: images.path[image], title: images.path[image], onerror: next });
  if (preferFile || !copy) img.loading = "lazy";
  next();
  return img;
}

function tile(image, ...lines) {
  if (image < 0) return html("div", { class: "missing" }, "no image");
  const unit = images.unit[image];
  const show = () => (unit < 0 ? showCrops(className(images.label[image]), [image]) : showUnit(unit));
  return html("figure", pressable(show), picture(image), caption(lines));
}

const caption = (lines) => html("figcaption", {}, lines.filter(Boolean).map((line) => html("div", {}, line)));

function showUnit(unit) {
  const some = imagesOfUnit.get(unit);
  showCrops(`${className(images.label[some[0]])}: ${unitName(data.units[unit])}`, some);
}

function showCrops(title, some) {
  const days = new Set(some.map(momentOf)).size;
  const crop = (image) =>
    html("figure", {},
      html("a", { href: fileUrl(image), target: "_blank" }, picture(image, true)),
      caption([momentOf(image), `exposure ${Math.round(images.exposure[image])}, green ${Math.round(100 * images.green_cover[image])} %`]));
  dialog.replaceChildren(
    html("header", {}, html("h2", {}, title), html("button", { onclick: () => dialog.close() }, "Close")),
    soft(side(images.split[some[0]]), `: ${counted(some.length, "image")} from ${counted(days, "date")}. Click one for its full size.`),
    paged(some, 24, html("div", { class: "strip" }), crop));
  if (!dialog.open) dialog.showModal();
}

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
