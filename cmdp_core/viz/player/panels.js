// One panel on the page: title, what it runs on, plot or table, legend and sentence.

/** A line of words that keeps the height of its longest frames, so that nothing jumps. */
class Sentence {
  now = element("p");
  node = element("div", { className: "cmdp-says" });

  constructor(opening = "") {
    this.opening = opening;
  }

  load(words) {
    this.words = words;
    const longest = [...(words?.$each ?? [])].sort((a, b) => b.length - a.length).slice(0, 3);
    const spacer = (text) => write(element("p", { className: "cmdp-spacer" }), this.opening + text);
    this.node.replaceChildren(this.now, ...longest.map(spacer));
  }

  draw(frame) {
    write(this.now, this.opening + (this.words?.$each?.[frame] ?? this.words ?? ""));
  }
}

function hasSameRows(one, other) {
  const outline = ({ columns, rows, opens }) => [columns, rows.map(([name]) => name), opens.length];
  return one && other && isSame(outline(one), outline(other));
}

class PanelView {
  title = element("div", { className: "cmdp-title", role: "heading", ariaLevel: "2" });
  about = element("p", { className: "cmdp-about" });
  badge = element("span", { className: "cmdp-badge" });
  status = element("p", { className: "cmdp-status" });
  plot = element("div", { className: "cmdp-plot" });
  table = element("div", { className: "cmdp-table" });
  listing = new ListingView();
  more = element("p", { className: "cmdp-more" });
  legend = element("ul", { className: "cmdp-legend" });
  says = new Sentence();
  pinnedSays = new Sentence("Pinned: ");

  constructor(player) {
    this.onOpen = player.host.onOpen;
    this.pinnedSays.node.classList.add("cmdp-pinned");
    this.resize = button("", null, { className: "cmdp-resize" });
    const head = element("div", { className: "cmdp-head" }, this.title, this.resize);
    head.onclick = () => this.resize.hidden || player.enlarge(player.enlarged ? null : this);
    const plots = element("div", { className: "cmdp-plots" }, this.plot, this.table, this.listing.node);
    const picture = element("div", { className: "cmdp-picture" }, plots, this.badge, this.status);
    const words = element("div", {}, this.says.node, this.pinnedSays.node, this.more);
    const parts = [head, this.about, picture, this.legend, words];
    this.node = element("section", { className: "cmdp-panel" }, ...parts);
    this.observer = new ResizeObserver(() => (player.stale = true));
    this.observer.observe(plots);
  }

  /** An awaited panel leaves the last one standing, so that a short wait does not flicker. */
  load(panel, pinned) {
    this.awaited = this.node.ariaBusy = Boolean(panel.awaited);
    if (this.awaited && panel.title === this.panel?.title) return;
    if (!pinned && !this.twin && isSame(panel, this.panel)) return;
    const before = this.panel?.table;
    Object.assign(this, { panel, twin: pinned, pinned: pinned?.overlays && pinned, drawn: null });
    this.moves = moves([panel.data, panel.layout, this.pinned]);
    write(this.title, panel.title);
    write(this.about, [this.onOpen && panel.invitation, panel.about].filter(Boolean).join(" "));
    this.says.load(panel.says);
    this.pinnedSays.load(pinned?.says);
    this.pinnedSays.node.hidden = !pinned?.says;
    this.plot.hidden = !panel.data;
    this.table.hidden = !panel.table;
    if (hasSameRows(before, panel.table)) this.refill(panel.table);
    else this.table.replaceChildren(panel.table ? this.tableOf(panel.table) : "");
    this.listing.load(panel.listing);
    this.legend.replaceChildren();
    this.legendLook = null;
  }

  /** Panels may take turns in one place. */
  isShown(frame) {
    const { shown = true } = this.panel;
    return shown.$each?.[frame] ?? shown;
  }

  setSize(isEnlarged, hasNeighbours) {
    this.resize.hidden = !hasNeighbours;
    if (isEnlarged) setIcon(this.resize, "shrink", "Show all panels");
    else setIcon(this.resize, "enlarge", `Enlarge: ${this.title.textContent}`);
  }

  tableOf({ columns, rows, opens, shares }) {
    const row = (cells, i) => {
      const texts = cells.map((text) => write(element("span"), text));
      if (opens[i] && this.onOpen) {
        texts[0] = element("button", { onclick: () => this.onOpen(this.panel.table.opens[i]) }, texts[0]);
      }
      return element("tr", {}, ...texts.map((text) => element("td", {}, text)));
    };
    const head = element("tr", {}, ...columns.map((text) => write(element("th"), text)));
    [...head.cells].forEach((cell, i) => (cell.style.width = shares[i] ? `${100 * shares[i]}%` : ""));
    return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows.map(row)));
  }

  /** Rewrite the cells where they stand, so that a click under way and the focus are kept. */
  refill({ rows }) {
    const [texts, cells] = [rows.flat(), this.table.querySelectorAll("td .cmdp-words")];
    cells.forEach((cell, i) => write(cell, texts[i]));
  }

  /** Everything that affects the layout. All panels do this before any is measured. */
  prepare(frame, look) {
    if (this.awaited) return;
    this.says.draw(frame);
    this.pinnedSays.draw(frame);
    write(this.badge, resolve(this.panel.badge, frame, look));
    if (!this.panel.data) return;
    const figure = figureOf(this.panel, frame, look);
    if (this.legendLook !== look.key) this.legend.replaceChildren(...legendItems(figure.data));
    this.legendLook = look.key;
    if (this.pinned) write(this.badge, ""); // it describes the current run's axes alone
    this.figure = this.pinned ? overlay(figureOf(this.pinned, frame, look), figure) : figure;
  }

  async draw(frame, look) {
    if (this.awaited) return;
    this.listing.draw(frame);
    const box = [look.key, this.plot.clientWidth, this.plot.clientHeight].join();
    if (!this.panel.data || !this.plot.clientWidth) return;
    const before = this.drawn?.box === box && this.drawn;
    if (before && (before.frame === frame || !this.moves)) return;
    this.drawn = { box, frame };
    await plot(this.plot, this.figure, look);
  }

  destroy() {
    this.observer.disconnect();
    setTimeout(() => Plotly.purge(this.plot), 1000); // after any drawing that is under way
    this.node.remove();
  }
}
