// The player: a clock that drops frames rather than fall behind, and the panels that follow it.
//
//   const player = cmdpLab.mount(parent, { ownsPage, around, busy, onPreset, onOpen, onPress, onPage, onLecture, onDrawn });
//   player.show(message);    // from Scene.message or Topic.message; null hides it, and keeps its pin
//
// A message's `cue`, { id, frame }, starts it afresh whenever the id is new. Otherwise a new
// scene takes over at the old one's place. `around` finds the element that holds its controls.
// A message with `draft`, { status }, will be followed by a fuller one.
// In a `lecture`, { label, previous, next, frame }, those two are addresses, unless the host has `onLecture`.

const SECONDS_AT_END = 4;
const QUIET_MS = 400; // for this long a draft stands still, and leaves the processor to the rest
const NARROWEST_PANEL = 240;

class Player {
  views = [];
  position = 0;
  playing = false;
  visible = true;
  drawing = null; // a promise, while the panels are being drawn or copied
  enlarged = null; // the view that has the whole stage

  constructor(parent, host) {
    this.host = host;
    this.stopper = new AbortController();
    this.root = element("div", { className: "cmdp-player", tabIndex: 0, role: "group" });
    this.glossary = new Glossary(this, this.stopper.signal);
    this.intro = element("p", { className: "cmdp-intro" });
    this.notices = element("div", { className: "cmdp-notices", role: "status" });
    this.banner = element("div", { className: "cmdp-banner", role: "status" });
    this.pinNote = element("p", { className: "cmdp-pin-note" });
    this.settings = element("p", { className: "cmdp-settings" });
    this.links = element("nav", { ariaLabel: "Where next" });
    this.grid = element("div", { className: "cmdp-grid" });
    this.says = new Sentence();
    this.buttons = new Buttons(this);
    this.footer = element("div", { className: "cmdp-foot" }, this.settings, this.links);
    const words = [this.says.node, this.buttons.node, this.pinNote, this.footer];
    this.stage = element("div", { className: "cmdp-stage" }, this.grid, ...words);
    this.bar = new Bar(this);
    this.root.prepend(this.intro, this.notices, this.banner, this.stage, this.bar.node);
    this.root.ariaLabel = "Animation. Space plays or pauses, and the arrow keys step.";
    this.root.dataset.testid = "player";
    this.root.classList.toggle("cmdp-page", Boolean(host.ownsPage));
    this.banner.onclick = () => this.asking && this.toggle();
    parent.append(this.root);
    if (host.ownsPage && !host.onPreset && location.search === "?present=on") this.present(true);

    listenForKeys(this, this.stopper.signal);
    this.sight = new IntersectionObserver((seen) => (this.visible = seen.at(-1).isIntersecting));
    this.sight.observe(this.root);
    // No host announces a change of theme, or of what stands above the player.
    this.watch = setInterval(() => this.ready && this.visible && this.fit(), 250);
    requestAnimationFrame((time) => this.tick(time));
  }

  /** A notebook takes cells out of the page, or hides them, as it scrolls. */
  get ready() {
    return this.scene && this.root.checkVisibility();
  }

  get last() {
    return this.scene.frames.length - 1;
  }

  get frame() {
    return Math.min(Math.floor(this.position), this.last);
  }

  /** The views on the stage: an enlarged one alone, while it is its turn. */
  get onStage() {
    const inTurn = this.views.filter((view) => view.isShown(this.frame));
    if (!this.enlarged) return inTurn;
    const takesTurns = (view) => view.panel.shown?.$each;
    return [inTurn.includes(this.enlarged) ? this.enlarged : inTurn.find(takesTurns) ?? inTurn[0]];
  }

  get presenting() {
    return Boolean(this.host.ownsPage) && document.body.classList.contains("cmdp-presenting");
  }

  /** The element within which keys are the player's. */
  get scope() {
    return this.host.ownsPage ? document.body : (this.host.around?.() ?? this.root);
  }

  /** The `lecture` is given apart where a step has no picture, so that the clicker still leads on. */
  show(message, lecture = message?.lecture) {
    this.lecture = lecture;
    this.root.hidden = !message;
    if (!message) return void delete this.root.dataset.scene;
    const old = this.message;
    this.message = message;
    const continues = old?.draft && old.settings === message.settings;
    if (message.draft && !continues) this.draftedAt = performance.now();
    if (message.id !== old?.id) {
      const place = this.scene && (this.last ? this.frame / this.last : 0);
      const wasStill = this.scene && !this.last;
      const pinsDraft = continues && this.pinned === this.scene;
      this.scene = parseScene(message.scene);
      if (pinsDraft) this.pinned = this.scene;
      this.position = Math.round((place ?? 0) * this.last);
      if (wasStill) this.start();
      this.load();
    }
    if (!old || message.cue?.id !== old.cue?.id) this.start(message.cue?.frame, message.question);
    this.asking &&= Boolean(message.question);
    this.buttons.load(this.scene.buttons, message.id !== old?.id && message.cue?.id === old?.cue?.id);
    const link = (key) => linkTo(message.links?.[key], this.host);
    this.links.replaceChildren(link("lesson"), link("next"));
    for (const view of this.views) view.status.textContent = view.awaited ? message.draft.status : "";
    for (const view of this.views) view.more.replaceChildren(link(view.panel.leadsTo));
    write(this.intro, message.intro);
    const notices = [...(message.notices ?? []), ...this.scene.notices];
    const own = message.notices?.length ?? 0; // these quote a link, so they get no markup at all
    const notice = (text, i) => (i < own ? element("p", {}, text) : write(element("p"), text));
    this.notices.replaceChildren(...notices.map(notice));
    this.stale = true;
    queueMicrotask(() => this.refresh()); // sooner than the next tick
  }

  start(frame, question) {
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.asking = Boolean(question) && !frame;
    this.playing = !calm && !this.asking && frame == null;
    this.position = Math.min(frame ?? (calm && !this.asking ? this.last : 0), this.last);
    if (frame == null && !this.asking) this.restInLecture();
    // A question says to press Space, which the button that chose it would take.
    if (this.asking && this.scope.contains(document.activeElement)) this.root.focus({ preventScroll: true });
  }

  /** A lecture's step may name a frame. One that tells a story waits for the clicker. */
  restInLecture() {
    const { lecture } = this.message;
    if (lecture?.frame != null || (lecture && this.scene.narrated)) this.pauseAt(lecture.frame ?? 0);
  }

  /** Go to the lecture's next step, or else to the next preset. With −1, to the one before. */
  turn(step) {
    const { lecture } = this;
    if (!lecture) return this.host.onPreset?.(step);
    const place = step > 0 ? lecture.next : lecture.previous;
    if (place && this.host.onLecture) this.host.onLecture(place);
    else if (place) location.assign(place + (this.presenting ? "?present=on" : ""));
  }

  load() {
    const { panels } = this.scene;
    if (panels[this.views.indexOf(this.enlarged)]?.title !== this.enlarged?.panel.title) this.enlarged = null;
    this.views.splice(panels.length).forEach((view) => view.destroy());
    while (this.views.length < panels.length) {
      this.views.push(new PanelView(this));
      this.grid.append(this.views.at(-1).node);
    }
    const { twins, note } = compare(this.pinned, this.scene);
    panels.forEach((panel, i) => this.views[i].load(panel, twins[i]));
    write(this.pinNote, note);
    write(this.settings, describe(this.scene.settings.filter(({ main }) => main)));
    this.says.load(this.scene.says);
    this.says.node.classList.toggle("cmdp-story", Boolean(this.scene.narrated));
    this.glossary.load(this.scene.glossary);
    this.enlarge(this.enlarged);
  }

  /** Give one view the whole stage, or with null show them all. */
  enlarge(chosen) {
    this.enlarged = chosen;
    for (const view of this.views) view.setSize(Boolean(chosen), this.views.length > 1);
    this.stale = true;
  }

  toggle() {
    const { asking } = this;
    if (!this.playing && this.frame === this.last) this.position = 0;
    Object.assign(this, { playing: !this.playing, asking: false, stale: true });
    if (asking) this.restInLecture();
  }

  pauseAt(frame) {
    const position = Math.max(0, Math.min(frame, this.last));
    Object.assign(this, { position, playing: false, asking: false, stale: true });
  }

  step(frames) {
    this.pauseAt(this.frame + frames);
  }

  replay() {
    Object.assign(this, { position: 0, playing: true, asking: false, stale: true });
  }

  togglePin() {
    this.pinned = this.pinned ? null : this.scene;
    this.load();
  }

  present(on) {
    document.body.classList.toggle("cmdp-presenting", on);
    this.stale = true;
  }

  /** What the address holds beside the settings. A link that is copied always has the frame. */
  place(withFrame = !this.playing && !this.asking) {
    return `${withFrame && this.last ? `&frame=${this.frame}` : ""}${this.presenting ? "&present=on" : ""}`;
  }

  /** The present picture, as an entry for a lecture's file. */
  entry() {
    const frame = this.playing || this.asking || !this.last ? "" : `&frame=${this.frame}`;
    return `[[step]]\nlink = "${this.message.name}?${this.message.query}${frame}"\nquestion = ""\ncaption = ""\n`;
  }

  link() {
    return new URL(`?${this.message.query}${this.place(true)}`, location.href).href;
  }

  async tick(time) {
    if (this.stopper.signal.aborted) return;
    const seconds = Math.min((time - (this.time ?? time)) / 1000, 0.5);
    this.time = time;
    try {
      if (this.ready && this.playing && this.visible && this.last) this.advance(seconds);
      await this.refresh();
    } finally {
      requestAnimationFrame((next) => this.tick(next));
    }
  }

  async refresh() {
    if (!this.ready || !this.stale || this.drawing) return;
    await this.alone(() => this.draw());
  }

  /** Run `work` after any drawing that is under way, and draw nothing until it is done. */
  async alone(work) {
    while (this.drawing) await this.drawing;
    const result = work();
    this.drawing = result.catch(() => {}).then(() => (this.drawing = null));
    return result;
  }

  advance(seconds) {
    const before = this.frame;
    if (this.drawnId !== this.message.id) return; // first show where it starts
    if (this.message.draft && performance.now() - this.draftedAt < QUIET_MS) return;
    if (this.host.busy?.()) return; // leave the processor to the scene that is coming
    if (before < this.last) {
      const frames = seconds * this.scene.rate * this.bar.speed.value;
      this.position = Math.min(this.position + frames, this.last);
    } else {
      this.position += seconds / SECONDS_AT_END;
      if (this.position >= this.last + 1) this.position = 0;
    }
    this.stale ||= this.frame !== before;
  }

  /** Choose the columns, fill the window if the page is ours, and follow the host's theme. */
  fit() {
    const { columns, hues } = this.scene;
    const panels = this.onStage.map((view) => view.panel);
    const { style, clientWidth } = this.root;
    let above = this.root.getBoundingClientRect().top;
    for (let node = this.root; node; node = node.parentElement) above += node.scrollTop;
    const height = this.host.ownsPage ? Math.floor(innerHeight - above - 8) : 0;
    const most = Math.max(1, Math.min(columns, Math.floor(clientWidth / NARROWEST_PANEL)));
    const rows = Math.ceil(panels.length / most);
    const widths = rows === 1 ? panels.map((panel) => `minmax(0, ${panel.width}fr)`).join(" ") : "";
    const even = `repeat(${Math.ceil(panels.length / rows)}, minmax(0, 1fr))`;
    this.grid.style.gridTemplateColumns = widths || even;
    this.grid.dataset.rows = rows;
    style.minHeight = `${Math.min(height, rows * (this.enlarged ? 2 : 0.62) * clientWidth)}px`;
    const look = lookOf(this.root, hues, this.presenting);
    if (look.key === this.look?.key) return;
    Object.assign(this, { look, stale: true });
    for (const hue in hues) style.setProperty(`--${hue}`, look.paint(`@${hue}`));
    style.colorScheme = this.root.dataset.theme = look.dark ? "dark" : "light";
  }

  async draw() {
    const { frame, message, playing } = this;
    const views = this.onStage;
    for (const view of this.views) view.node.hidden = !views.includes(view);
    this.grid.classList.toggle("cmdp-several", views.length > 1);
    write(this.banner, (this.asking ? message.question : message.caption) ?? "");
    this.banner.dataset.kind = this.asking ? "question" : message.fails ? "failure" : "caption";
    this.grid.classList.toggle("cmdp-veiled", this.asking && !this.last && !message.lecture);
    for (const part of [this.stage, this.notices]) part.classList.toggle("cmdp-veiled", this.asking && Boolean(message.lecture));
    this.says.draw(frame);
    this.bar.draw();
    this.fit();
    this.stale = false;
    for (const view of views) view.prepare(frame, this.look);
    this.glossary.mark();
    await Promise.all(views.map((view) => view.draw(frame, this.look)));
    this.host.onDrawn?.();
    this.drawnId = message.id;
    if (this.root.hidden) return;
    delete this.root.dataset.draft;
    Object.assign(this.root.dataset, { [message.draft ? "draft" : "scene"]: message.id, frame, playing });
  }

  destroy() {
    this.stopper.abort();
    this.sight.disconnect();
    clearInterval(this.watch);
    this.views.forEach((view) => view.destroy());
    this.root.remove();
  }
}

document.head.append(element("style", { textContent: STYLE }));
window.cmdpLab = { mount: (parent, host = {}) => new Player(parent, host) };
