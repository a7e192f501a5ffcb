// The findings that the page opens on.

/** @param {CodeLine} place @param {Sources} sources */
function excerpt(place, sources) {
  const text = sources.text(place).trim();
  return element("div", { class: "excerpt" },
    element("span", {}, sources.link(place) || code(shortName(place.function))),
    text && element("code", { title: text }, text));
}

/**
 * A section with several views listens for "details", to show the one that tells more of this kind of finding.
 * @param {Finding} finding
 */
function detailsLink({ analysis, kind }) {
  const made = link(`#${analysis}`, "Details");
  made.addEventListener("click", () => document.dispatchEvent(new CustomEvent("details", { detail: kind })));
  return made;
}

/** @type {SectionBuilder} */
function findingsSection(report, sources) {
  const items = report.findings.map(finding => element("li", {},
    element("div", { class: "stake" }, percent(finding.share),
      filled(element("span", { class: "meter" }), finding.share),
      element("small", {}, `of ${finding.share_of}`)),
    element("div", {},
      element("h3", {}, prose(finding.title)),
      element("p", {}, prose(finding.text), " ", detailsLink(finding)),
      finding.places.map(place => excerpt(place, sources)))));
  return [element("ol", { class: "findings" }, items)];
}
