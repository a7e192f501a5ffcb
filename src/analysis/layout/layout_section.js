// Struct diagrams: a strip for each cache line, with the fields coloured by how often they are touched.

/** @typedef {{field: StructField, start: number, end: number}} Span in bytes, with fractions for bit-fields */

const MOST_STRIPS = 24;
const FIRST_STRUCTS = 4;

/**
 * @param {StructField} field @param {{offset: number, size: number, bit_offset: number}} place
 * @returns {Span}
 */
function spanOf(field, place) {
  const start = place.offset + place.bit_offset / 8;
  return { field, start, end: start + (field.bit_size ? field.bit_size / 8 : place.size) };
}

/** @param {StructField} field */
function fieldAccesses(field) {
  return field.reads + field.writes;
}

/** @param {StructField} field @param {number} most accesses of any field of its struct */
function fieldBox(field, most) {
  const uses = `${counted(field.reads, "read")}, ${counted(field.writes, "write")}`;
  const box = element("span", { title: `${field.name}: ${field.type}, ${byteSize(field.size)}\n${uses}` }, field.name);
  if (!fieldAccesses(field)) return box;
  paintInTheme(() => {
    const colour = heatColours()(Math.sqrt(fieldAccesses(field) / most));
    box.style.background = `rgb(${colour.join()})`;
    box.style.color = inkOn(colour);
  });
  return box;
}

/**
 * Lines that lie wholly in one field are drawn once.
 * @param {string} title @param {Span[]} spans @param {number} size @param {number} width of a strip, in bytes
 */
function structDiagram(title, spans, size, width) {
  const most = greatestOf(spans.map(span => fieldAccesses(span.field)));
  const strips = [];
  let offset = 0;
  for (; offset < size && strips.length < MOST_STRIPS; offset += width) {
    const start = offset;
    /** @param {HTMLElement} box @param {number} from @param {number} to */
    const placed = (box, from, to) => {
      box.style.left = `${(100 * (Math.max(from, start) - start)) / width}%`;
      box.style.width = `${(100 * (Math.min(to, start + width) - Math.max(from, start))) / width}%`;
      return box;
    };
    // Where fields overlap, the busiest is drawn last.
    const inside = spans.filter(span => span.start < start + width && span.end > start)
      .sort((a, b) => fieldAccesses(a.field) - fieldAccesses(b.field));
    const boxes = inside.map(span => placed(fieldBox(span.field, most), span.start, span.end));
    const lines = inside.length === 1 && inside[0].start <= start ? Math.floor((inside[0].end - start) / width) : 0;
    if (lines > 1) {
      boxes[0].append(` × ${grouped(lines)} lines`);
      offset += (lines - 1) * width;
    }
    const padding = placed(element("span", { class: "padding", title: "padding" }), start, size);
    strips.push(element("div", { class: "strip" },
      element("span", { class: "offset" }, String(start)), element("div", { class: "bytes" }, padding, boxes)));
  }
  const rest = offset < size && paragraph("faint small", `The last ${byteSize(size - offset)} are not drawn.`);
  const label = `${title}; the table of fields has the same`;
  const picture = element("div", { role: "img", "aria-label": label }, strips);
  return element("div", {}, element("h4", {}, title), picture, rest);
}

/** @param {Struct} struct */
function fieldsTable(struct) {
  /** @type {Column<StructField>[]} */
  const columns = [
    numberColumn("Offset", field => field.offset, grouped),
    numberColumn("Size", field => field.size, grouped),
    { title: "Field", value: field => field.name, kind: "wide",
      show: field => [code(field.name), " ", element("code", { class: "faint" }, shortName(field.type))] },
    numberColumn("Reads", field => field.reads),
    numberColumn("Writes", field => field.writes),
    numberColumn("L1 misses", field => field.l1_misses),
    numberColumn("Padding after", field => field.padding_after, grouped),
    textColumn("Use", field => field.never_read && field.writes ? `${field.heat}, never read` : field.heat),
  ];
  const { suggestion } = struct;
  if (suggestion) {
    const offsets = new Map(suggestion.order.map(place => [struct.fields[place.index], place.offset]));
    columns.push(numberColumn("Suggested offset", field => offsets.get(field) || 0, grouped));
  }
  return rankedTable(`Fields of ${struct.struct}`, struct.fields, columns);
}

/**
 * As C spells it: the name goes before the bounds of an array, and inside the parentheses of a pointer to a function.
 * @param {StructField} field
 */
function declarationOf({ name, type, bit_size: bits }) {
  const afterTemplate = type.lastIndexOf(">") + 1;
  const match = /\(\*+(?=[)[])|(?=\[)/.exec(type.slice(afterTemplate));
  const at = match ? afterTemplate + match.index + match[0].length : type.length;
  const start = type.slice(0, at);
  return `${start}${/[*& ]$/.test(start) ? "" : " "}${name}${type.slice(at)}${bits ? ` : ${bits}` : ""};`;
}

/** @param {StructField[]} fields in their new order */
function suggestedDeclarations(fields) {
  // The compiler places base classes and the pointer to virtual functions. An unnamed member has to be moved by hand.
  const lines = fields.filter(({ name }) => !/^\((base |vptr)/.test(name))
    .map(field => (field.name.startsWith("(") ? `// ${field.name}` : declarationOf(field)));
  return element("div", {}, element("h4", {}, "The suggested order, to paste"),
    element("pre", { tabindex: "0" }, code(lines.join("\n"))));
}

/** @param {Struct} struct @param {number} lineSize @param {Sources} sources */
function structCard(struct, lineSize, sources) {
  const { fields, size, suggestion } = struct;
  const width = Math.min(lineSize, Math.max(size, 1));
  const facts = `${counted(size, "byte")}, ${grouped(struct.padding)} of padding · ${brief(struct.accesses)} ` +
    `${struct.accesses === 1 ? "access" : "accesses"} · ${brief(struct.l1_misses)} L1 ` +
    (struct.l1_misses === 1 ? "miss" : "misses");
  const diagrams = [structDiagram("As declared", fields.map(field => spanOf(field, field)), size, width)];
  if (suggestion) {
    const spans = suggestion.order.map(place => spanOf(fields[place.index], place));
    diagrams.push(structDiagram(`Suggested, ${counted(suggestion.size, "byte")}`, spans, suggestion.size, width));
  }
  return element("div", { class: "struct" },
    element("h3", { title: struct.struct }, code(shortName(struct.struct))),
    element("p", { class: "faint small" }, struct.file && [sources.link(struct), " · "], facts),
    suggestion && paragraph("", suggestion.text),
    element("div", { class: "pair" }, diagrams),
    suggestion && suggestedDeclarations(suggestion.order.map(place => fields[place.index])),
    folded(counted(fields.length, "field"), () => fieldsTable(struct)));
}

/** @type {SectionBuilder} */
function layoutSection(report, sources) {
  const { structs, struct_count: count } = report.layout;
  if (!count) return [paragraph("lead", "No access was to a struct of the program whose type is known.")];
  const lineSize = report.cache[0].shape.l1.line_size;
  /** @param {Struct[]} some */
  const cards = some => element("div", {}, some.map(one => structCard(one, lineSize, sources)));
  const legend = element("span", { class: "legend" }, "rarely touched", heatRamp(), "its busiest field",
    element("span", { class: "swatch" }), "untouched", element("span", { class: "swatch padding" }), "padding");
  const rest = structs.slice(FIRST_STRUCTS);
  return [
    paragraph("lead", `The structs with the most L1 misses. A strip is up to ${lineSize} bytes: one cache line, if ` +
      "the struct starts on one."),
    element("div", { class: "toolbar" }, legend),
    cards(structs.slice(0, FIRST_STRUCTS)),
    rest.length > 0 && folded(counted(rest.length, "more struct"), () => cards(rest)),
    count > structs.length && paragraph("faint small",
      `The page holds ${structs.length} of ${grouped(count)} structs. \`memreel layout\` shows the others.`),
  ];
}
