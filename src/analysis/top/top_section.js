// The busiest code and data.

/** @type {SectionBuilder} */
function topSection(report, sources) {
  /** @type {Column<TopRow>[]} */
  const columns = [
    numberColumn("Accesses", row => row.accesses),
    numberColumn("Share", row => row.accesses / report.accesses, percent, "Of all accesses"),
    numberColumn("Reads", row => row.reads),
    numberColumn("Writes", row => row.writes),
    numberColumn("Bytes", row => row.read_bytes + row.written_bytes, byteSize),
    textColumn("Pattern", row => row.pattern_text, "How the address moves, in bytes, from one access to the next"),
  ];
  const lead = "Who reads and writes the most, and in what pattern.";
  return [paragraph("lead", lead), groupedTables("top", report.top, columns, "Accesses", sources)];
}
