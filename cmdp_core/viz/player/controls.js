// The bar under the panels, its Share menu, and the keys.

const ICONS = {
  replay: "M5 5h2.5v14H5zM20 5v14L9 12z",
  back: "M15.5 5l1.8 1.8L12.1 12l5.2 5.2-1.8 1.8-7-7z",
  forward: "M8.5 5l7 7-7 7-1.8-1.8L11.9 12 6.7 6.8z",
  play: "M7.5 4.5v15L20 12z",
  pause: "M6.5 5h4v14h-4zM13.5 5h4v14h-4z",
};

function setIcon(button, icon, label) {
  const drawing = svgElement("svg", { viewBox: "0 0 24 24", "aria-hidden": true });
  drawing.append(svgElement("path", { d: ICONS[icon] }));
  button.replaceChildren(drawing);
  return Object.assign(button, { ariaLabel: label, title: label });
}

function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

class Bar {
  constructor(player) {
    this.player = player;
    const icon = (name, label, action) => setIcon(button("", action), name, label);
    const option = (speed) => new Option(`${speed}×`, speed, false, speed === 1);
    this.play = button("", () => player.toggle(), { className: "cmdp-play" });
    this.scrubber = element("input", { type: "range", min: 0, ariaLabel: "Frame" });
    this.scrubber.oninput = () => player.pauseAt(this.scrubber.valueAsNumber);
    this.clock = element("span", { className: "cmdp-clock" });
    this.speed = element("select", { ariaLabel: "Speed" }, ...[0.25, 0.5, 1, 2, 4].map(option));
    this.transport = element(
      "div",
      { className: "cmdp-transport" },
      icon("replay", "Replay", () => player.replay()),
      icon("back", "Step back", () => player.step(-1)),
      this.play,
      icon("forward", "Step forward", () => player.step(1)),
      this.scrubber,
      this.clock,
      this.speed,
    );
    const compare = "Keep this run in the picture, then change a setting to compare";
    this.pin = button("Pin", () => player.togglePin(), { title: compare });
    this.present = button("Present", () => player.present(!player.presenting));
    this.menu = element("div", { className: "cmdp-menu", hidden: true });
    this.share = button("Share", () => this.showMenu(this.menu.hidden), { ariaExpanded: false });
    const tools = [this.pin, this.share, this.menu, player.host.ownsPage && this.present];
    this.tools = element("div", { className: "cmdp-tools" }, ...tools);
    this.node = element("div", { className: "cmdp-bar" }, this.transport, this.tools);
  }

  draw() {
    const { playing, frame, scene, pinned, presenting, message } = this.player;
    const label = playing ? "Pause" : "Play";
    if (this.play.ariaLabel !== label) setIcon(this.play, label.toLowerCase(), label);
    this.transport.hidden = scene.frames.length === 1;
    Object.assign(this.scrubber, { max: scene.frames.length - 1, value: frame });
    this.scrubber.ariaValueText = write(this.clock, scene.frames[frame]).textContent;
    this.clock.style.minWidth = `${0.9 * Math.max(...scene.frames.map((name) => name.length))}ch`;
    this.pin.hidden = !this.player.host.onOpen || !message.settings;
    write(this.pin, pinned ? "Unpin" : "Pin");
    write(this.present, presenting ? "Leave" : "Present");
  }

  showMenu(open) {
    this.menu.hidden = !open;
    this.share.ariaExpanded = open;
    if (!open) return;
    const { message, stage, look } = this.player;
    const picture = (label, make) =>
      button(label, async () => {
        download(`${message.name}.${label.toLowerCase()}`, await make(stage, look));
      });
    const file = ([label, href]) => element("a", { href, download: "" }, label);
    const files = Object.entries(message.files ?? {}).map(file);
    const row = [picture("PNG", toPng), picture("SVG", toSvg), ...files];
    this.menu.replaceChildren(
      element("div", {}, element("span", {}, "Download"), ...row),
      ...(message.query ? copier("Copy link", () => this.player.link(), 3) : []),
      ...(message.python ? copier("Copy Python", () => message.python, 8) : []),
    );
  }
}

/** A button and the text that it copies. A classroom's plain http has no navigator.clipboard. */
function copier(label, text, rows) {
  const box = element("textarea", { value: text(), rows, readOnly: true, ariaLabel: label.slice(5) });
  const said = element("span", { role: "status" });
  const copy = ({ target }) => {
    box.value = text();
    box.select();
    said.textContent = document.execCommand("copy") ? "Copied" : "Copy the text below";
    target.focus();
  };
  return [element("div", {}, button(label, copy), said), box];
}

const KEYS = {
  " ": (player) => player.toggle(),
  ArrowRight: (player) => player.step(1),
  ArrowLeft: (player) => player.step(-1),
  Home: (player) => player.replay(),
  End: (player) => player.pauseAt(player.last),
};
const PAGE_KEYS = {
  p: (player) => player.present(!player.presenting),
  n: (player) => player.host.onPreset?.(1),
  N: (player) => player.host.onPreset?.(-1),
};
const CLICKER_KEYS = {
  PageDown(player) {
    if (player.asking) player.toggle();
    else if (player.playing || player.frame === player.last) player.host.onPreset?.(1);
    else player.step(1);
  },
  PageUp: (player) => (player.frame ? player.step(-1) : player.host.onPreset?.(-1)),
  b: KEYS[" "],
  ".": KEYS[" "],
  F5: KEYS.Home,
  Escape: (player) => player.present(false),
};

/** Whether the focused control needs this key itself. One that was merely clicked does not. */
function belongsToControl({ target, key }, tabbed) {
  const typing = "textarea, select, input:not([type=range], [type=checkbox], [type=radio])";
  if (target.closest(`${typing}, [role=dialog], [role=listbox]`)) return true;
  if (key === " ") return tabbed && target.closest("button, a, summary, [type=checkbox]");
  if (!(key in KEYS) || target.closest(".cmdp-player")) return false;
  return target.closest("[role=slider], [type=range]") || (tabbed && target.closest("button, input"));
}

function listenForKeys(player, signal) {
  const options = { capture: true, signal };
  let tabbed = true;
  const onPointer = ({ target }) => {
    tabbed = false;
    if (!player.bar.tools.contains(target)) player.bar.showMenu(false);
  };
  const onKey = (event) => {
    tabbed ||= event.key === "Tab";
    if (event.key === "Escape" && !player.bar.menu.hidden) return player.bar.showMenu(false);
    const page = player.host.ownsPage && PAGE_KEYS;
    const action = { ...KEYS, ...page, ...(player.presenting && CLICKER_KEYS) }[event.key];
    const heard = player.scene && (page || player.root.contains(event.target));
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || !heard || chord || belongsToControl(event, tabbed)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!tabbed) player.root.focus({ preventScroll: true });
    action(player);
  };
  window.addEventListener("pointerdown", onPointer, options);
  window.addEventListener("keydown", onKey, options);
}
