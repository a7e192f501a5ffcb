// Which memory was read and written, and when.

/** @type {SectionBuilder} */
function heatMapSection(report, sources) {
  const map = report.heat_map;
  if (!map) return [paragraph("lead", "The map does not fit in the page. Narrow the report with filters.")];
  const lead = "Which memory was read and written, and when. Addresses rise downwards; untouched ones are left out.";
  const leftOut = map.left_out > 0 && paragraph("notice", "There are too many processes for one map, so it lacks " +
    `${counted(map.left_out, "access", "accesses")} of the later ones. Choose one with \`--pid\`.`);
  return [paragraph("lead", lead), leftOut, new HeatView(map, sources).build()];
}
