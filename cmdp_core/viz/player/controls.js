// The bar under the panels, and its Share menu.

const ICONS = {
  replay: "M5 5h2.5v14H5zM20 5v14L9 12z",
  back: "M15.5 5l1.8 1.8L12.1 12l5.2 5.2-1.8 1.8-7-7z",
  forward: "M8.5 5l7 7-7 7-1.8-1.8L11.9 12 6.7 6.8z",
  play: "M7.5 4.5v15L20 12z",
  pause: "M6.5 5h4v14h-4zM13.5 5h4v14h-4z",
  enlarge: "M13 4h7v7h-2V7.4L7.4 18H11v2H4v-7h2v3.6L16.6 6H13z",
  shrink: "M13 4h2v3.6L19.6 3 21 4.4 16.4 9H20v2h-7zM11 20H9v-3.6L4.4 21 3 19.6 7.6 15H4v-2h7z",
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
    this.scrubber.onpointerdown = () => player.pauseAt(player.frame);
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
    const compare = "Keep this run in the picture, then change a setting to compare (K)";
    this.pin = button("Pin", () => player.togglePin(), { title: compare });
    this.present = button("Present", () => player.present(!player.presenting));
    this.menu = new ShareMenu(player);
    const { glossary, host } = player;
    this.turns = [icon("back", "Previous step of the lecture", () => player.turn(-1)), icon("forward", "Next step of the lecture", () => player.turn(1))];
    this.place = element("span");
    this.lecture = element("div", { className: "cmdp-lecture" }, this.turns[0], this.place, this.turns[1]);
    const tools = [this.lecture, glossary.button, glossary.list, this.pin, this.menu.button, this.menu.node, host.ownsPage && this.present];
    this.tools = element("div", { className: "cmdp-tools" }, ...tools);
    this.node = element("div", { className: "cmdp-bar" }, this.transport, this.tools);
  }

  draw() {
    const { playing, frame, scene, pinned, presenting } = this.player;
    const label = playing ? "Pause" : "Play";
    if (this.play.ariaLabel !== label) setIcon(this.play, label.toLowerCase(), label);
    this.transport.hidden = scene.frames.length === 1;
    Object.assign(this.scrubber, { max: scene.frames.length - 1, value: frame });
    this.scrubber.ariaValueText = write(this.clock, scene.frames[frame]).textContent;
    this.clock.style.minWidth = `${0.9 * Math.max(...scene.frames.map((name) => name.length))}ch`;
    const { lecture } = this.player.message;
    this.lecture.hidden = !lecture;
    this.place.textContent = `Step ${lecture?.label}`;
    [this.turns[0].disabled, this.turns[1].disabled] = [!lecture?.previous, !lecture?.next];
    this.pin.hidden = !this.player.host.onPreset;
    write(this.pin, pinned ? "Unpin" : "Pin");
    write(this.present, presenting ? "Leave" : "Present");
    this.menu.draw();
  }
}

/** It is redrawn with the picture, so that all it offers is what is shown. */
class ShareMenu {
  constructor(player) {
    this.player = player;
    const picture = (label, make) =>
      button(label, async () => {
        const save = async (name) => download(`${name}.${label.toLowerCase()}`, await make(player));
        await player.alone(() => save(player.message.name));
      });
    this.files = ["CSV", "HTML"].map((label) => element("a", { download: "" }, label));
    this.link = new Copier("Copy link", 3);
    this.entry = new Copier("Copy lecture step", 3);
    this.python = new Copier("Copy Python", 5);
    this.pictures = [picture("PNG", toPng), picture("SVG", toSvg)];
    const row = [element("span", {}, "Download"), ...this.pictures, ...this.files];
    const parts = [element("div", {}, ...row), this.link.node, this.entry.node, this.python.node];
    this.node = element("div", { className: "cmdp-menu", hidden: true }, ...parts);
    this.button = button("Share", () => this.show(this.node.hidden), { ariaExpanded: false });
  }

  show(open) {
    if (!open && this.node.contains(document.activeElement)) this.button.focus();
    this.node.hidden = !open;
    this.button.ariaExpanded = open;
    this.draw();
  }

  draw() {
    if (this.node.hidden) return;
    const { message } = this.player;
    for (const picture of this.pictures) picture.disabled = Boolean(message.draft);
    for (const file of this.files) {
      Object.assign(file, { hidden: !message.files, href: message.files?.[file.textContent] ?? "" });
    }
    this.link.draw(message.query && this.player.link());
    this.entry.draw(message.query && this.player.entry());
    this.python.draw(message.python);
  }
}

/** A button and the text that it copies. A classroom's plain http has no navigator.clipboard. */
class Copier {
  said = element("span", { role: "status" });

  constructor(label, rows) {
    this.box = element("textarea", { rows, readOnly: true, ariaLabel: label.slice(5) });
    const copy = ({ target }) => {
      this.box.select();
      this.said.textContent = document.execCommand("copy") ? "Copied" : "Copy the text below";
      target.focus();
    };
    const row = element("div", {}, button(label, copy), this.said);
    this.node = element("div", { className: "cmdp-copier" }, row, this.box);
  }

  draw(text = "") {
    this.node.hidden = !text;
    if (text !== this.box.value) [this.box.value, this.said.textContent] = [text, ""];
  }
}
