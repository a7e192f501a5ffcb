// Sortable tables that show their first rows until asked for the rest.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => Child | Child[]} show
 * @property {"number" | "text" | "wide"} kind a wide column takes the spare room, and wraps what does not fit
 * @property {string} [help]
 */

const FIRST_ROWS = 10;

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number} value @param {(value: number) => string} format
 * @param {string} [help]
 * @returns {Column<Row>}
 */
function numberColumn(title, value, format = brief, help) {
  return { title, value, show: row => format(value(row)), kind: "number", help };
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => string} value @param {string} [help]
 * @returns {Column<Row>}
 */
function textColumn(title, value, help) {
  return { title, value, show: value, kind: "text", help };
}

/** @template Row @param {Column<Row>} column @param {Row} row @param {number} fullBar zero for no bar */
function tableCell(column, row, fullBar) {
  const value = column.value(row);
  const cell = element("td", { class: column.kind }, column.show(row));
  if (column.kind === "wide") cell.title = String(value);
  else if (typeof value === "number" && Number.isInteger(value) && value > 1000) cell.title = grouped(value);
  if (fullBar) filled(cell, Number(value) / fullBar).classList.add("bar");
  return cell;
}

/**
 * @template Row
 * @param {string} label @param {Row[]} rows @param {Column<Row>[]} columns
 * @param {string} [sortedBy] the title of a column; without it, the rows start in their own order
 * @param {Child} [note] shown with the last row
 * @param {string} [family] tables of one family share the order that the reader has chosen
 */
function rankedTable(label, rows, columns, sortedBy, note, family = label) {
  const setting = `order of ${family}`;
  const [chosen, direction] = (settings[setting] || "").split(" ");
  let sorted = chosen ? columns[Number(chosen)] : columns.find(column => column.title === sortedBy);
  let descending = direction !== "ascending";
  let whole = rows.length <= FIRST_ROWS + 2;
  const body = element("tbody");
  const more = button("", () => {
    whole = !whole;
    draw();
  });
  more.hidden = whole;
  const ending = element("div", {}, note);

  const headings = columns.map(column => {
    const sort = () => {
      descending = sorted === column ? !descending : column.kind === "number";
      sorted = column;
      saveSetting(setting, `${columns.indexOf(column)} ${descending ? "descending" : "ascending"}`);
      draw();
    };
    const help = column.help ? { title: column.help } : undefined;
    return element("th", { scope: "col", class: column.kind }, button(column.title, sort, help));
  });

  function draw() {
    const ordered = [...rows];
    let fullBar = 0;
    if (sorted) {
      const { value } = sorted;
      ordered.sort((a, b) => compareValues(value(a), value(b)) * (descending ? -1 : 1));
      if (sorted.kind === "number") fullBar = greatestOf(rows.map(row => Number(value(row))));
    }
    headings.forEach((heading, index) => {
      if (columns[index] === sorted) heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    });
    /** @param {Row} row */
    const cells = row => columns.map(column => tableCell(column, row, column === sorted ? fullBar : 0));
    const shown = whole ? ordered : ordered.slice(0, FIRST_ROWS);
    body.replaceChildren(...shown.map(row => element("tr", {}, cells(row))));
    ending.hidden = !whole;
    more.textContent = whole ? "Show fewer rows" : `Show ${grouped(rows.length)} rows`;
  }

  draw();
  const head = element("thead", {}, element("tr", {}, headings));
  const table = element("table", { class: "ranked", "aria-label": label }, head, body);
  const toolbar = element("div", { class: "toolbar" }, more, ending);
  return element("div", {}, element("div", { class: "scroller" }, table), toolbar);
}

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/** @param {number | string} a @param {number | string} b */
function compareValues(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : NATURAL_ORDER.compare(String(a), String(b));
}

/**
 * One of several views at a time, each built when it is chosen.
 * @param {string} label @param {Record<string, () => Node>} views
 */
function switcher(label, views) {
  const names = Object.keys(views);
  const shown = element("div", {}, views[names[0]]());
  const buttons = choices(label, names, name => shown.replaceChildren(views[name]()));
  return element("div", {}, element("div", { class: "toolbar" }, buttons), shown);
}
