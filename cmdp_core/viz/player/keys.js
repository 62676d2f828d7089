// The keyboard, and a clicker.

const KEYS = {
  " ": (player) => player.toggle(),
  ArrowRight: (player) => player.step(1),
  ArrowLeft: (player) => player.step(-1),
  Home: (player) => player.replay(),
  End: (player) => player.pauseAt(player.last),
};
const GLOSSARY_KEYS = { g: ({ glossary }) => glossary.showList(glossary.list.hidden) };
const PAGE_KEYS = { p: (player) => player.present(!player.presenting) };
const PRESET_KEYS = {
  n: (player) => player.turn(1),
  N: (player) => player.turn(-1),
};
const PIN_KEYS = { k: (player) => player.togglePin() };
const CLICKER_KEYS = {
  PageDown(player) {
    if (player.asking) player.toggle();
    else if (player.playing || player.frame === player.last || !stepsByFrame(player)) player.turn(1);
    else player.step(1);
  },
  PageUp: (player) => (player.frame && stepsByFrame(player) ? player.step(-1) : player.turn(-1)),
  b: KEYS[" "],
  ".": KEYS[" "],
  F5: KEYS.Home,
  Escape: (player) => player.present(false),
};
const NO_PICTURE_KEYS = {
  ...PRESET_KEYS,
  ...PAGE_KEYS,
  PageDown: PRESET_KEYS.n,
  PageUp: PRESET_KEYS.N,
  Escape: CLICKER_KEYS.Escape,
};

/** In a lecture only a story does: nobody wants to click through a hundred frames of a curve. */
function stepsByFrame({ message, scene }) {
  return !message.lecture || (scene.narrated && message.lecture.frame == null);
}

/** Whether the focused control needs this key itself. One that was merely clicked does not. */
function belongsToControl({ target, key }, tabbed) {
  const isIn = (selector) => Boolean(target.closest(selector));
  if (isIn("[role=listbox], [role=combobox][aria-expanded=true]")) return true;
  if (isIn("input[type=text]:not([role=combobox]), textarea:read-write, [contenteditable]")) return true;
  if (key === "Escape") return Boolean(document.querySelector("[role=dialog]"));
  if (key === " ") return tabbed && isIn("button, a, select, summary, [type=checkbox], [role=combobox]");
  if (!(key in KEYS)) return /^[.\d]$/.test(key) && isIn("[type=number]");
  if (isIn(".cmdp-player")) return tabbed && isIn("select");
  return isIn("[role=slider], .ui-slider-handle, [type=range], [type=number]") || (tabbed && isIn("button, input, select"));
}

function actionFor(player, { key, repeat }) {
  const { glossary, buttons } = player;
  if (key === "Escape" && glossary.isExplaining) return () => glossary.explain(null);
  if (key === "Escape" && !glossary.list.hidden) return () => glossary.showList(false);
  if (key === "Escape" && !player.bar.menu.node.hidden) return () => player.bar.menu.show(false);
  if (key === "Escape" && player.enlarged) return () => player.enlarge(null);
  if (!player.ready) return NO_PICTURE_KEYS[key];
  if (key === "PageDown" && repeat && player.asking) return () => {}; // a held key stops at a question
  if (buttons.find(key)) return () => repeat || buttons.press(key); // a held key is one move
  const { ownsPage, onPreset } = player.host;
  const clicker = player.presenting && CLICKER_KEYS;
  const withControls = { ...((onPreset || player.message.lecture) && PRESET_KEYS), ...(onPreset && PIN_KEYS) };
  const keys = { ...KEYS, ...GLOSSARY_KEYS, ...withControls, ...(ownsPage && PAGE_KEYS), ...clicker };
  // A key that misses its button must not reach JupyterLab, where 1 turns the cell into a heading.
  const isStray = player.scene.buttons.length && /^[a-z\d]$/i.test(key);
  return keys[key] ?? (isStray && (() => {}));
}

function listenForKeys(player, signal) {
  const options = { capture: true, signal };
  let tabbed = true;
  const onPointer = ({ target }) => {
    tabbed = false;
    const { bar, glossary } = player;
    if (!bar.menu.node.contains(target) && target !== bar.menu.button) bar.menu.show(false);
    if (player.ready && !glossary.list.contains(target) && target !== glossary.button) glossary.showList(false);
  };
  const onKey = (event) => {
    tabbed ||= event.key === "Tab";
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    const action = !chord && player.scope.contains(event.target) && actionFor(player, event);
    if (!action || belongsToControl(event, tabbed)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!tabbed && event.key !== "Escape") player.root.focus({ preventScroll: true });
    action(player);
  };
  window.addEventListener("pointerdown", onPointer, options);
  window.addEventListener("keydown", onKey, options);
}
