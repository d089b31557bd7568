function auditSection() {
  const { state, notes, suspects, flagged } = data.audit;
  const title = "Planting audit";
  if (state !== "current") {
    const why = state === "stale" ? "The dataset has changed since its audit." : "No audit has been run.";
    return [title, soft(`${why} To look for wrong labels, run `, html("code", {}, "python -m baselines.audit --data FOLDER"), " on this dataset, and make this report again.")];
  }
  const card = (suspect, rank) => {
    const headings = [
      [html("b", {}, `This ${data.unit}`), suspect.label],
      [html("b", {}, "Replicate"), unitName(suspect.replicate)],
      [html("b", {}, "Lookalike"), suspect.resembles, unitName(suspect.lookalike)],
    ];
    const rows = headings.map((heading, row) => [heading, suspect.pictures.map((date) => date[row])]);
    return html("div", { class: `sheet suspect ${suspect.is_flagged ? "flagged" : ""}` },
      html("h3", {}, `${rank + 1}. ${unitName(suspect.name)}`), html("p", {}, suspect.verdict), sheetTable(rows));
  };
  return [
    title,
    notes.map((note) => soft(note)),
    flagged.length > suspects.length && soft(`The first ${suspects.length} are shown; audit.json has all.`),
    paged(suspects, 6, html("div", { class: "sheets" }), card),
  ];
}
