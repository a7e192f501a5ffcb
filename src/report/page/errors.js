// The memory errors and races of the run.

/** @type {SectionBuilder} */
function errorsSection({ errors }, sources) {
  const items = errors.rows.map(error => element("li", {},
    element("div", { class: "stake" }, brief(error.count), element("small", {}, error.count === 1 ? "time" : "times")),
    element("div", {},
      element("h3", {}, `${capitalised(error.title)} in `, code(shortName(error.place.function))),
      element("p", {}, `It ${error.description}.`, error.next && [" Next: ", code(error.next)]),
      excerpt(error.place, sources))));
  const unlisted = errors.row_count - items.length + errors.possible;
  return [
    errors.checked && !items.length && paragraph("lead", "No memory error, leak or data race was found."),
    caveatNotices(errors.gaps),
    items.length > 0 && element("ol", { class: "findings" }, items),
    unlisted > 0 && paragraph("faint small", `\`memreel errors --possible\` lists ${grouped(unlisted)} more.`),
  ];
}
