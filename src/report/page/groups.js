// Tables whose rows are lines, functions, objects or fields.

/** @param {Group} row */
function groupName(row) {
  if (row.function === undefined) return row.field || row.variable || row.object || "Memory without a name";
  return row.line === undefined || !row.file ? row.function : `${row.file}:${row.line} ${row.function}`;
}

/** @param {Group} row @param {Sources} sources @returns {Child[]} */
function groupLabel(row, sources) {
  const place = { file: row.file, line: row.line || 0 };
  if (row.function !== undefined && row.line !== undefined)
    return sources.label({ ...place, function: row.function }, row.template_depth);
  if (row.function !== undefined)
    return [code(shortName(row.function, row.template_depth)), " ",
      element("code", { class: "faint" }, lineName(place))];
  const name = row.field || row.variable || row.object;
  if (!name) return [element("span", { class: "faint" }, groupName(row))];
  return [code(shortName(name)), " ", element("span", { class: "faint" }, sources.link(place))];
}

/** @param {string} by @param {Sources} sources @returns {Column<Group>} */
function groupColumn(by, sources) {
  return { title: capitalised(by), value: groupName, show: row => groupLabel(row, sources), kind: "wide" };
}

/** @param {string} word */
function capitalised(word) {
  return word[0].toUpperCase() + word.slice(1);
}

/**
 * Says so if the page lacks some rows.
 * @param {{rows: unknown[], row_count: number}} table @param {string} command
 */
function rowsLeftOut({ rows, row_count: count }, command) {
  const text = `The page holds the first ${grouped(rows.length)} of ${grouped(count)} rows, and sorts among those. ` +
    `\`memreel ${command} --top all\` lists the rest.`;
  return rows.length < count && paragraph("faint small", text);
}

/**
 * The tables of one command, with buttons that choose what a row is.
 * @template {Group} Row
 * @param {string} command @param {Table<Row>[]} tables @param {Column<Row>[]} columns @param {string} sortedBy
 * @param {Sources} sources
 */
function groupedTables(command, tables, columns, sortedBy, sources) {
  const views = tables.map(table => {
    const all = [groupColumn(table.by, sources), ...columns];
    const view = () => rankedTable(`${command} by ${table.by}`, table.rows, all, sortedBy,
      rowsLeftOut(table, `${command} --by ${table.by}`), command);
    return [`By ${table.by}`, view];
  });
  return switcher("What a row is", Object.fromEntries(views));
}

/** @param {number} accesses @param {string} command */
function unfollowedNotice(accesses, command) {
  return accesses > 0 && paragraph("notice", `To limit its memory, the report left ${brief(accesses)} accesses out ` +
    `here. \`memreel ${command} --max-memory SIZE\` follows more.`);
}

/** @param {string[]} caveats sentences that say how a section may be wrong */
function caveatNotices(caveats) {
  return caveats.map(caveat => paragraph("notice", caveat));
}
