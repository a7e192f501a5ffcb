// Cache lines that move between threads.

/** @param {Sharing} sharing @param {Sources} expressions */
function pairsTable({ pairs, pair_count: count }, expressions) {
  /** @param {SharingSide} side */
  const use = side => element("div", {}, `Thread ${side.thread} ${side.writes ? "writes" : "reads"} `,
    code(shortName(side.name)), " at ", expressions.label(side));
  /** @type {Column<SharingPair>[]} */
  const columns = [
    textColumn("Sharing", pair => pair.kind, "False if the threads use different bytes, so that padding would cure it"),
    {
      title: "Between", kind: "wide", value: pair => pair.sides.map(side => side.name).join(" and "),
      show: pair => [...pair.sides.map(use), folded("What to do", () => paragraph("", pair.text))],
    },
    numberColumn("Possible", pair => pair.possible_transfers, brief, "Transfers if the threads run at the same time"),
    numberColumn("Seen", pair => pair.seen_transfers, brief, "Transfers in the order of this trace"),
    numberColumn("Cache lines", pair => pair.cache_lines),
  ];
  const note = rowsLeftOut({ rows: pairs, row_count: count }, "sharing");
  return rankedTable("Pairs that share cache lines", pairs, columns, undefined, note);
}

/** @type {SectionBuilder} */
function sharingSection({ sharing }, expressions) {
  if (sharing.threads < 2) return [paragraph("lead", "No process has a second thread, so nothing is shared.")];
  const notices = [unfollowedNotice(sharing.unfollowed_accesses, "sharing"), ...caveatNotices(sharing.caveats)];
  if (!sharing.row_count) return [paragraph("lead", "No cache line moves between threads."), notices];
  /** @type {Column<SharingRow>[]} */
  const columns = [
    groupColumn("field", expressions),
    numberColumn("False", row => row.false_transfers, brief, "Possible transfers for bytes that no other writes"),
    numberColumn("True", row => row.true_transfers, brief, "Possible transfers for bytes that another thread writes"),
    numberColumn("Seen", row => row.seen_transfers, brief, "Transfers in the order of this trace"),
  ];
  const note = rowsLeftOut(sharing, "sharing");
  const fields = () => rankedTable("Sharing by field", sharing.rows, columns, undefined, note);
  const pairs = () => pairsTable(sharing, expressions);
  return [
    paragraph("lead", "Cache lines that would move between cores if the threads ran at the same time, even if they " +
      "took turns in this recording."),
    notices,
    sharing.crowded_lines > 0 && paragraph("notice",
      `On ${counted(sharing.crowded_lines, "cache line")} with very many uses, the rarest were left out.`),
    sharing.pairs.length ? switcher("What a row is", { "By pair": pairs, "By field": fields }) : fields(),
  ];
}
