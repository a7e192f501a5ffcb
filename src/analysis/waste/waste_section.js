// Accesses that achieve nothing.

/** @param {WasteRow} row @param {Sources} sources @returns {Child[]} */
function wasteCause({ cause, other }, sources) {
  if (!other) return [cause === "ended" ? "not read by the end" : "freed or out of scope"];
  const verbs = { overwritten: "overwritten", released: "freed", ended: "", stored: "stored", loaded: "loaded" };
  return [`${verbs[cause]} at `, ...sources.label(other)];
}

/** @param {string} title @param {WasteTable} table @param {string} verb @param {Sources} sources */
function wasteTable(title, table, verb, sources) {
  if (!table.row_count) return paragraph("faint", "There are none.");
  /** @type {Column<WasteRow>[]} */
  const columns = [
    groupColumn("line", sources),
    {
      title: "Why", kind: "wide", show: row => wasteCause(row, sources),
      value: row => `${row.cause} ${row.other ? groupName(row.other) : ""}`,
    },
    numberColumn("Bytes", row => row.bytes, byteSize),
    numberColumn("Times", row => row.accesses, times => (times ? brief(times) : "in part"),
      "A store that is dead in part counts only if its first byte is"),
    numberColumn("Of its own", row => ratio(row.bytes, row.all_bytes), percent, `Of the bytes that the line ${verb}`),
  ];
  return rankedTable(title, table.rows, columns, "Bytes", rowsLeftOut(table, "waste"));
}

/** @type {SectionBuilder} */
function wasteSection({ waste }, sources) {
  /** @type {[string, WasteTable, string][]} */
  const kinds = [
    ["Stores never read", waste.dead_stores, "stored"],
    ["Stores that change nothing", waste.silent_stores, "stored"],
    ["Repeated loads", waste.repeated_loads, "loaded"],
  ];
  const views = kinds.map(([title, table, verb]) => [
    `${title}: ${percent(ratio(table.total.bytes, table.total.all_bytes))}`,
    () => wasteTable(title, table, verb, sources),
  ]);
  const tables = switcher("Kind of waste", Object.fromEntries(views));
  document.addEventListener("details", event => {
    const index = ["dead_store", "silent_store", "repeated_load"].indexOf(/** @type {CustomEvent} */ (event).detail);
    if (index >= 0) tables.querySelectorAll("button")[index].click();
  });
  return [
    paragraph("lead", "Accesses that achieve nothing, as shares of the bytes stored or loaded."),
    caveatNotices(waste.caveats),
    unfollowedNotice(waste.unfollowed_accesses, "waste"),
    tables,
  ];
}
