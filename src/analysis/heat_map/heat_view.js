// The heat map's controls: zooming, and naming what is under the pointer or the keyboard's cursor.

/** @typedef {{x: number, y: number}} Point */

/** The cursor's reach covers its step, so the keyboard can get to every cell that is drawn. */
const CURSOR_STEP = 10;
const CURSOR_REACH = 5;
const LEAST_DRAG = 6;
const LEAST_CELLS_IN_VIEW = 8;

class HeatView {
  /** @param {HeatMap} map @param {Sources} sources */
  constructor(map, sources) {
    this.grid = new HeatGrid(map);
    this.sources = sources;
    this.picture = new HeatPicture(this.grid, element("canvas", { "aria-hidden": "true" }));
    this.overlay = element("canvas", {
      class: "overlay", tabindex: "0", role: "application", "aria-label": "Heat map of addresses by time",
      "aria-describedby": "map-help",
    });
    this.tip = element("div", { class: "tip", role: "status" });
    this.range = element("p", { class: "faint small", id: "map-range" });
    this.legend = [element("span"), heatRamp(), element("span")];
    /**
     * In the plot.
     * @type {Point | null}
     */
    this.cursor = null;
    /** @type {Point | null} */
    this.dragStart = null;
    /** Whether the drag moves the view, where it would draw a box. */
    this.panning = false;
    this.cell = -1;
    this.listen();
  }

  build() {
    const kinds = choices("Accesses to show", ["All", "Reads", "Writes"], name => {
      this.measure(name);
      this.paint();
    });
    const zooming = element("span", { class: "choices end" },
      button("Zoom in", () => this.zoom(0.5)), button("Zoom out", () => this.zoom(2)),
      button("Reset", () => this.reset()));
    this.measure("All");
    new ResizeObserver(() => this.paint()).observe(this.overlay);
    document.addEventListener("themechange", () => this.paint());
    return [
      element("div", { class: "toolbar" }, kinds, element("span", { class: "legend" }, this.legend), zooming),
      element("div", { class: "map" }, this.picture.canvas, this.overlay, this.tip),
      element("p", { class: "faint small", id: "map-help" },
        "Drag a box or Ctrl+scroll to zoom, Shift+drag to move, click for the source. Keys: arrows move, " +
        "+ and − zoom, 0 resets, Enter opens the source."),
      this.range,
    ];
  }

  /** @param {string} kind */
  measure(kind) {
    const { least, greatest } = this.picture.measure(kind !== "Writes", kind !== "Reads");
    this.legend[0].textContent = byteSize(least);
    this.legend[2].textContent = `${byteSize(greatest)} per cell`;
  }

  listen() {
    const { overlay } = this;
    overlay.addEventListener("pointerdown", event => {
      if (this.pointOf(event).x < 0) return; // on the labels
      this.moveTo(this.pointOf(event));
      this.dragStart = event.button === 0 ? this.cursor : null;
      this.panning = event.shiftKey;
      overlay.setPointerCapture(event.pointerId);
    });
    overlay.addEventListener("pointermove", event => {
      if (this.pointOf(event).x < 0 && !this.dragStart) return this.leave();
      const to = this.moveTo(this.pointOf(event));
      const from = this.panning && this.dragStart;
      if (!from) return;
      this.dragStart = to;
      this.pan(from.x - to.x, from.y - to.y);
    });
    overlay.addEventListener("pointerup", event => this.release(event.pointerType !== "touch"));
    overlay.addEventListener("pointercancel", () => this.leave());
    // A finger leaves as it lifts, which is when its owner starts to read.
    overlay.addEventListener("pointerleave", event => event.pointerType === "touch" || this.leave());
    overlay.addEventListener("blur", () => this.leave());
    overlay.addEventListener("focus", () => this.cursor || this.moveTo(this.middle()));
    overlay.addEventListener("wheel", event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), this.pointOf(event));
    }, { passive: false });
    overlay.addEventListener("keydown", event => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.press(event.key, event.shiftKey)) event.preventDefault();
    });
  }

  /** @param {string} key @param {boolean} fast @returns {boolean} whether the key means something here */
  press(key, fast) {
    const step = fast ? 8 * CURSOR_STEP : CURSOR_STEP;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.step(-step, 0),
      ArrowRight: () => this.step(step, 0),
      ArrowUp: () => this.step(0, -step),
      ArrowDown: () => this.step(0, step),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.reset(),
      Enter: () => this.openLine(),
      Escape: () => this.leave(),
    };
    if (key in actions) actions[key]();
    return key in actions;
  }

  /** @param {MouseEvent} event */
  pointOf(event) {
    const frame = this.overlay.getBoundingClientRect();
    return { x: event.clientX - frame.left - this.picture.plot.left, y: event.clientY - frame.top };
  }

  middle() {
    return { x: this.picture.plot.width / 2, y: this.picture.plot.height / 2 };
  }

  /** @param {Point} point */
  moveTo(point) {
    const { width, height } = this.picture.plot;
    this.cursor = { x: clamp(Math.floor(point.x), 0, width - 1), y: clamp(Math.floor(point.y), 0, height - 1) };
    this.paintCursor();
    return this.cursor;
  }

  leave() {
    this.cursor = this.dragStart = null;
    this.paintCursor();
  }

  /**
   * At an edge, the view moves instead.
   * @param {number} right @param {number} down
   */
  step(right, down) {
    const from = this.cursor || this.moveTo(this.middle());
    const to = this.moveTo({ x: from.x + right, y: from.y + down });
    this.pan(from.x + right - to.x, from.y + down - to.y);
  }

  /** @param {number} right @param {number} down in pixels */
  pan(right, down) {
    const { view, plot } = this.picture;
    if (!right && !down) return;
    this.show({
      ...view, left: view.left + (right / plot.width) * view.width, top: view.top + (down / plot.height) * view.height,
    });
  }

  /**
   * A drag along one axis zooms only that one.
   * @param {boolean} clickOpensLine
   */
  release(clickOpensLine) {
    const [from, to] = [this.dragStart, this.cursor];
    this.dragStart = null;
    if (!from || !to || this.panning) return;
    const { view, plot } = this.picture;
    const box = this.draggedBox(from, to);
    if (box) {
      this.show({
        left: view.left + (box.left / plot.width) * view.width, width: (box.width / plot.width) * view.width,
        top: view.top + (box.top / plot.height) * view.height, height: (box.height / plot.height) * view.height,
      });
    } else if (clickOpensLine) {
      this.openLine();
    }
  }

  /** @param {Point} from @param {Point} to @returns {Box | null} */
  draggedBox(from, to) {
    const [width, height] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
    if (width < LEAST_DRAG && height < LEAST_DRAG) return null;
    const { plot } = this.picture;
    return {
      ...(width < LEAST_DRAG ? { left: 0, width: plot.width } : { left: Math.min(from.x, to.x), width }),
      ...(height < LEAST_DRAG ? { top: 0, height: plot.height } : { top: Math.min(from.y, to.y), height }),
    };
  }

  /** @param {number} factor of the view's sides @param {Point} fixed */
  zoom(factor, fixed = this.cursor || this.middle()) {
    const { view, plot } = this.picture;
    const { width, height } = this.allowedSize(view.width * factor, view.height * factor);
    const left = view.left + (fixed.x / plot.width) * (view.width - width);
    this.show({ left, top: view.top + (fixed.y / plot.height) * (view.height - height), width, height });
  }

  reset() {
    this.show({ left: 0, top: 0, width: 1, height: 1 });
  }

  /** @param {number} width @param {number} height */
  allowedSize(width, height) {
    return {
      width: Math.min(1, Math.max(width, LEAST_CELLS_IN_VIEW / this.grid.map.columns.length)),
      height: Math.min(1, Math.max(height, LEAST_CELLS_IN_VIEW / this.grid.rows.length)),
    };
  }

  /** @param {Box} wanted */
  show(wanted) {
    const { width, height } = this.allowedSize(wanted.width, wanted.height);
    const [left, top] = [clamp(wanted.left, 0, 1 - width), clamp(wanted.top, 0, 1 - height)];
    this.picture.view = { left, top, width, height };
    this.paint();
  }

  openLine() {
    const target = this.cell >= 0 && this.addressOf(this.grid.exampleOf(this.cell));
    if (target) goTo(target);
  }

  /**
   * For code that the compiler gave no line, or whose line the page lacks, it is the start of the function.
   * @param {CodeLine} place
   */
  addressOf(place) {
    const own = this.sources.address(place);
    if (own && place.line) return own;
    const { texts, examples } = this.grid.map;
    const others = examples.map(([, , name, file, line]) => ({ function: texts[name], file: texts[file], line }))
      .filter(other => other.line && other.function === place.function && other.file === place.file)
      .sort((a, b) => a.line - b.line);
    return others.map(other => this.sources.address(other)).find(Boolean) || own;
  }

  paint() {
    this.picture.paint();
    this.paintCursor();
    const { grid } = this;
    const { left, width } = this.picture.view;
    const [first, last] = [grid.columnAt(left), grid.columnAt(left + width - 1e-9)];
    const { columns, column_accesses: perColumn } = grid.map;
    let text = `Accesses ${grouped(grid.timeAt(first) + 1)} to ${grouped(grid.timeAt(last + 1))}, ` +
      `${grouped(perColumn)} to a column.`;
    if (width < 1 && perColumn > 1)
      text += " For a finer map of this stretch, make a report with " +
        `\`--from ${columns[first].from} --to ${columns[last].to}\`.`;
    this.range.replaceChildren(...prose(text));
  }

  paintCursor() {
    const { cursor, picture, tip } = this;
    const context = freshContext(this.overlay);
    const dragged = cursor && !this.panning && this.dragStart && this.draggedBox(this.dragStart, cursor);
    const cell = cursor && !dragged ? picture.cellNear(cursor.x, cursor.y, CURSOR_REACH) : -1;
    if (cell !== this.cell) tip.replaceChildren(...(cell < 0 ? [] : this.describe(cell)));
    this.cell = cell;
    if (!cursor) return;

    const { plot } = picture;
    context.translate(plot.left, 0);
    context.rect(0, 0, plot.width, plot.height);
    context.clip();
    context.strokeStyle = context.fillStyle = themeValue("ink");
    const outlined = dragged || (cell >= 0 && picture.boxOf(cell));
    if (outlined) context.strokeRect(outlined.left - 1, outlined.top - 1, outlined.width + 2, outlined.height + 2);
    context.globalAlpha = 0.3;
    context.fillRect(cursor.x, 0, 1, plot.height);
    context.fillRect(0, cursor.y, plot.width, 1);

    const x = plot.left + cursor.x;
    const fitsRight = x + 16 + tip.offsetWidth <= this.overlay.clientWidth;
    tip.style.left = `${Math.max(0, fitsRight ? x + 16 : x - 16 - tip.offsetWidth)}px`;
    tip.style.top = `${cursor.y < plot.height / 2 ? cursor.y + 16 : cursor.y - 16 - tip.offsetHeight}px`;
  }

  /** @param {number} cell */
  describe(cell) {
    const { grid } = this;
    const { band, pid, address } = grid.rows[grid.row[cell]];
    const example = grid.exampleOf(cell);
    const several = grid.rows.some(row => row.pid !== pid);
    const column = grid.column[cell];
    const name = example.object ? code(example.object) : "Memory without a name";
    return [
      element("div", {}, element("strong", {}, name), grid.mixed[cell] === 1 && " among others"),
      element("div", {}, `${byteSize(grid.read[cell])} read, ${byteSize(grid.written[cell])} written`),
      element("div", {}, "For example ", example.field && [code(example.field), " "],
        "in ", code(shortName(example.function)), example.file && ` at ${lineName(example)}`),
      element("div", { class: "faint" }, `${byteSize(band.row_bytes)} at `, code(`0x${address.toString(16)}`),
        several && ` of process ${pid}`,
        `, accesses ${grouped(grid.timeAt(column) + 1)} to ${grouped(grid.timeAt(column + 1))}`),
    ];
  }
}
