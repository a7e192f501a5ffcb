// Builds the page from its data, once the document has loaded.

/** @typedef {(report: Report, sources: Sources) => (Child | Child[])[]} SectionBuilder */

/** @param {Report} report */
function sectionList(report) {
  /** @type {[id: string, title: string, build: SectionBuilder][]} */
  const all = [
    ["errors", "Errors", errorsSection],
    ["compare", "Changes", compareSection],
    ["findings", "Findings", findingsSection],
    ["map", "Heat map", heatMapSection],
    ["cache", "Cache", cacheSection],
    ["reuse", "Reuse", reuseSection],
    ["layout", "Structs", layoutSection],
    ["sharing", "Sharing", sharingSection],
    ["waste", "Waste", wasteSection],
    ["heap", "Heap", heapSection],
    ["top", "Accesses", topSection],
    ["source", "Source", (_, sources) => sources.build()],
  ];
  return all.filter(([id]) => id !== "compare" || report.comparison);
}

/** @param {Report} report */
function heading(report) {
  const facts = [
    counted(report.threads, "thread"),
    report.processes > 1 && counted(report.processes, "process", "processes"),
    report.exit_status !== null && `exit status ${report.exit_status}`,
  ];
  return element("header", {},
    element("h1", { title: report.command }, code(report.command || "An unknown command")),
    element("p", { class: "faint" }, code(report.trace), ` · ${facts.filter(Boolean).join(" · ")}`,
      report.filters && [" · counted with ", code(report.filters)]),
    report.notices.map(notice => paragraph("notice", notice)),
    report.accesses > 0 && keyFigures(report));
}

/** @param {Report} report */
function keyFigures(report) {
  const { total } = report.cache[0];
  return figures([
    ["accesses", brief(report.accesses)],
    ["of them writes", percent(ratio(total.writes, total.accesses))],
    ["touched", byteSize(report.reuse[0].footprint)],
    ["peak heap", byteSize(report.heap.total.peak.bytes)],
    ["miss L1", percent(ratio(total.l1.misses, total.lookups))],
    ["miss every level", percent(ratio(total.ll.misses, total.lookups))],
    ["of fetched bytes used", total.fetched_bytes ? percent(total.used_bytes / total.fetched_bytes) : "–"],
  ]);
}

/**
 * Marks the link of the section that is being read.
 * @param {HTMLElement[]} sections @param {HTMLElement[]} links
 */
function followScrolling(sections, links) {
  const mark = () => {
    const passed = sections.filter(section => section.getBoundingClientRect().top < innerHeight / 3).length;
    links.forEach((each, index) => {
      if (index === Math.max(0, passed - 1)) each.setAttribute("aria-current", "true");
      else each.removeAttribute("aria-current");
    });
  };
  addEventListener("scroll", mark, { passive: true });
  requestAnimationFrame(mark);
}

function start() {
  startTheme();
  restorePlaceOnReturn();
  /** @type {Report} */
  const report = JSON.parse(byId("data").textContent || "");
  document.title = `${report.command.slice(0, 80)} · memreel`;
  byId("main").append(heading(report));
  if (!report.accesses) return;

  const sources = new Sources(report.sources);
  const sections = sectionList(report).map(([id, title, build]) => {
    const attributes = { id, tabindex: "-1", "aria-labelledby": `${id}-title` };
    return element("section", attributes, element("h2", { id: `${id}-title` }, title), ...build(report, sources));
  });
  const links = sectionList(report).map(([id, title]) => link(`#${id}`, title));
  byId("main").append(...sections);
  byId("links").append(...links);
  followScrolling(sections, links);
  sources.follow();
}

document.addEventListener("DOMContentLoaded", start);
