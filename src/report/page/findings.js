// The findings that the page opens on.

/** @param {CodeLine} place @param {Sources} sources */
function excerpt(place, sources) {
  const text = sources.text(place).trim();
  return element("div", { class: "excerpt" },
    element("span", {}, sources.link(place) || code(shortName(place.function))),
    text && element("code", { title: text }, text));
}

/** @type {SectionBuilder} */
function findingsSection(report, sources) {
  const items = report.findings.map(finding => element("li", {},
    element("div", { class: "stake" }, percent(finding.share),
      filled(element("span", { class: "meter" }), finding.share),
      element("small", {}, `of ${finding.share_of}`)),
    element("div", {},
      element("h3", {}, prose(finding.title)),
      element("p", {}, prose(finding.text), " ", link(`#${finding.analysis}`, "Details")),
      finding.places.map(place => excerpt(place, sources)))));
  return [element("ol", { class: "findings" }, items)];
}
