// Paints a part of the heat map with its axes, and knows which cell each pixel shows.

/** @typedef {{left: number, top: number, width: number, height: number}} Box */

/** @type {Record<string, string>} */
const BAND_NAMES = {
  global: "globals", thread_local: "per thread", heap: "heap", mapping: "mapped", stack: "stack", unnamed: "unnamed",
};
const LABEL_HEIGHT = 13;

/**
 * Sizes a canvas for the screen and clears it; drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

class HeatPicture {
  /** @param {HeatGrid} grid @param {HTMLCanvasElement} canvas */
  constructor(grid, canvas) {
    this.grid = grid;
    this.canvas = canvas;
    this.runs = grid.objectRuns();
    /**
     * The part that is shown, in a map whose sides are 1.
     * @type {Box}
     */
    this.view = { left: 0, top: 0, width: 1, height: 1 };
    /**
     * Where it is shown, in pixels.
     * @type {Box}
     */
    this.plot = { left: 0, top: 0, width: 1, height: 1 };
    /** For each pixel, the busiest of its cells, or -1. */
    this.shown = new Int32Array(0);
    /** For each cell, 0 if it is not drawn, or else its colour up to 255. */
    this.levels = new Uint8Array(grid.row.length);
  }

  /**
   * Colours by the logarithm of bytes.
   * @param {boolean} reads @param {boolean} writes
   */
  measure(reads, writes) {
    const { read, written } = this.grid;
    const bytes = read.map((count, cell) => (reads ? count : 0) + (writes ? written[cell] : 0));
    const greatest = bytes.reduce((found, count) => Math.max(found, count), 0);
    const least = bytes.reduce((found, count) => (count ? Math.min(found, count) : found), greatest);
    const span = Math.log(greatest / least);
    bytes.forEach((count, cell) => {
      this.levels[cell] = count && 1 + Math.round(254 * (span ? Math.log(count / least) / span : 0.5));
    });
    return { least, greatest };
  }

  /** @param {number} x in the map @returns {number} in the plot */
  plotX(x) {
    return ((x - this.view.left) / this.view.width) * this.plot.width;
  }

  /** @param {number} y */
  plotY(y) {
    return ((y - this.view.top) / this.view.height) * this.plot.height;
  }

  paint() {
    const { clientWidth, clientHeight } = this.canvas;
    const left = clientWidth > 640 && this.runs.length ? 168 : 0;
    this.plot = { left, top: 0, width: Math.max(1, clientWidth - left - 72), height: Math.max(1, clientHeight - 38) };
    const context = freshContext(this.canvas);
    context.translate(left, 0);
    context.fillStyle = themeValue("panel");
    context.fillRect(0, 0, this.plot.width, this.plot.height);
    this.placeCells();
    context.imageSmoothingEnabled = false;
    context.drawImage(this.colourPixels(), 0, 0);
    context.fillStyle = themeValue("faint");
    context.textBaseline = "middle";
    context.font = `12px ${getComputedStyle(this.canvas).fontFamily}`;
    this.labelBands(context);
    this.labelTime(context);
    if (left) this.labelObjects(context);
  }

  placeCells() {
    const { grid, levels, view } = this;
    const { width, height } = this.plot;
    const shown = (this.shown = new Int32Array(width * height).fill(-1));
    const rowEdges = grid.edges.map(edge => Math.floor(this.plotY(edge) + 1e-6));
    for (let column = grid.columnAt(view.left); column <= grid.columnAt(view.left + view.width); column++) {
      const left = Math.max(0, Math.floor(this.plotX(grid.columnEdge(column))));
      const right = Math.min(width, Math.max(left + 1, Math.floor(this.plotX(grid.columnEdge(column + 1)) + 1e-6)));
      for (let cell = grid.columnStart[column]; cell < grid.columnStart[column + 1]; cell++) {
        if (!levels[cell]) continue;
        const top = rowEdges[grid.row[cell]];
        const bottom = Math.min(height, Math.max(top + 1, rowEdges[grid.row[cell] + 1]));
        for (let y = Math.max(0, top); y < bottom; y++)
          for (let pixel = y * width + left; pixel < y * width + right; pixel++)
            if (shown[pixel] < 0 || levels[shown[pixel]] < levels[cell]) shown[pixel] = cell;
      }
    }
  }

  colourPixels() {
    const colour = heatColours();
    const palette = new Uint8Array(256 * 4);
    for (let level = 1; level < 256; level++) palette.set([...colour((level - 1) / 254), 255], level * 4);
    const words = new Uint32Array(palette.buffer);
    const image = new ImageData(this.plot.width, this.plot.height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let pixel = 0; pixel < pixels.length; pixel++)
      if (this.shown[pixel] >= 0) pixels[pixel] = words[this.levels[this.shown[pixel]]];
    const layer = element("canvas", { width: String(image.width), height: String(image.height) });
    /** @type {CanvasRenderingContext2D} */ (layer.getContext("2d")).putImageData(image, 0, 0);
    return layer;
  }

  /**
   * The pixels that some rows take, of those in view.
   * @param {{first: number, end: number}} rows
   */
  extent(rows) {
    return [rows.first, rows.end].map(row => clamp(Math.floor(this.plotY(this.grid.edges[row])), 0, this.plot.height));
  }

  /** @param {CanvasRenderingContext2D} context */
  labelBands(context) {
    for (const rows of this.grid.bands) {
      const [top, bottom] = this.extent(rows);
      if (top > 0 && top < this.plot.height) context.fillRect(0, top, this.plot.width + 72, 0.5);
      if (bottom - top >= LABEL_HEIGHT)
        context.fillText(BAND_NAMES[rows.band.kind], this.plot.width + 8, (top + bottom) / 2, 64);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  labelObjects(context) {
    context.font = `11px ${themeValue("mono")}`;
    context.textAlign = "right";
    const room = Math.floor((this.plot.left - 14) / context.measureText("m").width);
    for (const run of this.runs) {
      const [top, bottom] = this.extent(run);
      if (bottom - top < LABEL_HEIGHT) continue;
      context.fillRect(-5, top + 2, 1, bottom - top - 3);
      context.fillText(run.name.length > room ? `…${run.name.slice(1 - room)}` : run.name, -11, (top + bottom) / 2);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  labelTime(context) {
    const { accesses } = this.grid.map;
    const { width, height } = this.plot;
    const rough = Math.max(1, (this.view.width * accesses * 110) / width);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
    const end = (this.view.left + this.view.width) * accesses;
    for (let time = Math.ceil((this.view.left * accesses) / step) * step; time <= end; time += step) {
      const x = Math.floor(this.plotX(time / accesses));
      context.textAlign = x < 20 ? "left" : "center";
      context.fillRect(x, height, 1, 4);
      context.fillText(end / step > 500 ? grouped(time) : brief(time), x, height + 13);
    }
    context.textAlign = "center";
    context.fillText("time, in accesses", width / 2, height + 30);
  }

  /**
   * The cell that is drawn nearest to a pixel, or -1.
   * @param {number} x @param {number} y @param {number} reach in pixels
   */
  cellNear(x, y, reach) {
    const { width, height } = this.plot;
    let found = -1;
    let nearest = Infinity;
    for (let row = Math.max(0, y - reach); row <= Math.min(height - 1, y + reach); row++) {
      for (let column = Math.max(0, x - reach); column <= Math.min(width - 1, x + reach); column++) {
        const distance = Math.hypot(column - x, row - y);
        if (this.shown[row * width + column] < 0 || distance >= nearest) continue;
        found = this.shown[row * width + column];
        nearest = distance;
      }
    }
    return found;
  }

  /** @param {number} cell @returns {Box} in the plot */
  boxOf(cell) {
    const { grid } = this;
    const left = this.plotX(grid.columnEdge(grid.column[cell]));
    const top = this.plotY(grid.edges[grid.row[cell]]);
    const width = this.plotX(grid.columnEdge(grid.column[cell] + 1)) - left;
    return { left, top, width, height: this.plotY(grid.edges[grid.row[cell] + 1]) - top };
  }
}
