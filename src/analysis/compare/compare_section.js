// What changed since an earlier trace.

/** @returns {[Metric, string, (amount: number) => string][]} */
function comparedMetrics() {
  return [
    ["accesses", "Accesses", brief], ["l1_misses", "L1 misses", brief], ["l2_misses", "L2 misses", brief],
    ["ll_misses", "LL misses", brief], ["allocations", "Allocations", brief], ["peak_heap", "Peak heap", byteSize],
    ["false_transfers", "False transfers", brief],
  ];
}

/** @param {number} change @param {(amount: number) => string} format */
function signed(change, format) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));
}

/** @type {SectionBuilder} */
function compareSection({ comparison }, sources) {
  if (!comparison) return [];
  const { total } = comparison.tables[0];
  const metrics = comparedMetrics().filter(([key]) => total[key].old || total[key].new);
  const views = comparison.tables.map(table => {
    /** @type {Column<ComparedRow>[]} */
    const columns = [
      { title: capitalised(table.by), kind: "wide", value: groupName,
        show: row => row.status === "gone" ? [code(groupName(row)), " (gone)"]
          : [...groupLabel(row, sources), row.status === "new" && " (new)"] },
      ...metrics.map(([key, title, format]) => ({
        title, kind: /** @type {"number"} */ ("number"),
        value: (/** @type {ComparedRow} */ row) => Math.abs(row[key].change),
        show: (/** @type {ComparedRow} */ row) => signed(row[key].change, format),
      })),
    ];
    return [`By ${table.by}`, () => rankedTable(`Changes by ${table.by}`, table.rows, columns, undefined,
      rowsLeftOut(table, `compare --by ${table.by}`), "compare")];
  });
  return [
    element("p", { class: "lead" }, "What changed since ", code(comparison.trace), "."),
    figures(metrics.map(([key, title, format]) => {
      const { old, change } = total[key];
      return [`${title}, from ${format(old)}`, old ? signed(change / old, percent) : signed(change, format)];
    })),
    switcher("What a row is", Object.fromEntries(views)),
  ];
}
