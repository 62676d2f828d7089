// Streamlit's side of the player. It is mounted twice: at the top of the page, which starts the
// download while the scene is computed, and then with the scene. Only the first sends events,
// because one from the picture's fragment would have to wait for any scene that is under way.
//
// The address is the record of what is shown. This keeps it so, and gives it back to the server
// after Back, or when the server has forgotten this visitor.

const WRITE_EVERY_MS = 120; // Safari allows 100 changes of address in ten seconds
const RETRY_MS = 500;
const UNTIL_STALE_MS = 150;

/** What both mounts share, for as long as the tab is open. */
const tab = (window.cmdpLabTab ??= openTab());

function openTab() {
  const tab = { writtenAt: -Infinity };
  const app = document.querySelector("[data-testid=stApp]");
  const onConnection = () => app.dataset.testConnectionState === "CONNECTED" && remind();
  new MutationObserver(onConnection).observe(app, { attributeFilter: ["data-test-connection-state"] });
  addEventListener("popstate", () => isHere() && tab.send("address", { query: location.search }));
  document.addEventListener("click", followClick);
  for (const kind of ["pointerup", "keydown"]) document.addEventListener(kind, noteUse, true);
  setInterval(writeAddress, 250);
  skipHalfway();
  return tab;
}

/** st.switch_page adds the new step's query to the history, and then its page. Back must not land between. */
function skipHalfway() {
  const push = history.pushState.bind(history);
  const isHalfway = () => isHere() && /^\?lecture=[^&]*$/.test(location.search);
  history.pushState = (...entry) => (isHalfway() ? history.replaceState(...entry) : push(...entry));
}

function noteUse({ target, timeStamp }) {
  if (target.closest?.(".st-key-cmdp-controls, .st-key-cmdp-title")) tab.usedAt = timeStamp;
}

/** Streamlit marks the picture as stale, but only some time after a control has moved. */
function awaitsScene(parent) {
  return performance.now() - tab.usedAt < UNTIL_STALE_MS || parent.closest('[data-stale="true"]');
}

function isHere() {
  return tab.path === location.pathname;
}

/** A new session hears no event until it has answered, and never a click on the old controls. */
function remind() {
  document.body.dataset.cmdpResuming = "asked";
  tab.send("address", { query: location.search, visitor: tab.data.visitor, cue: tab.data.cue.id });
}

function send(...event) {
  if (document.body.dataset.cmdpResuming === "asked") tab.waiting = event;
  else tab.send(...event);
}

/** The top of the page comes before the new controls, and the picture after them. */
function heard(isTop) {
  const { dataset } = document.body;
  if (isTop && dataset.cmdpResuming) dataset.cmdpResuming = "answered";
  else if (dataset.cmdpResuming === "answered") delete dataset.cmdpResuming;
  if (isTop && tab.waiting) tab.send(...tab.waiting);
  if (isTop) tab.waiting = null;
}

/** Replace the address, where st.query_params would add to the history at every change. */
function writeAddress(now) {
  if (!isHere() || (!now && performance.now() - tab.writtenAt < WRITE_EVERY_MS)) return;
  const { query, inLecture, cue } = tab.data;
  const isShown = tab.player?.ready && tab.player.message.cue.id === cue.id;
  const presenting = document.body.classList.contains("cmdp-presenting");
  const asked = `${cue.frame == null ? "" : `&frame=${cue.frame}`}${presenting ? "&present=on" : ""}`;
  const search = `?${query}${inLecture}${isShown ? tab.player.place() : asked}`;
  if (search === location.search) return;
  history.replaceState(history.state, "", search);
  tab.writtenAt = performance.now();
}

/** Leave a step in the history, so that Back returns to what is shown now. */
function keepForBack() {
  history.pushState(history.state, "", location.href);
}

/** Whether `data` throws away the game in the address, as a slip of a slider or a clicker does. */
function endsGame(data) {
  return isHere() && location.search.startsWith(`?${tab.data.query}`) && !data.moves.startsWith(tab.data.moves);
}

/** Streamlit leaves the focus outside a popover, and a phone's menu open over the new page. */
function followClick({ target }) {
  if (target.closest("[data-testid=stSidebarNavLink]")) {
    document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click();
  } else if (target.closest("[data-testid=stPopoverButton]")) {
    requestAnimationFrame(() => {
      const body = document.querySelector("[data-testid=stPopoverBody]");
      if (body) Object.assign(body, { tabIndex: -1 }).focus({ preventScroll: true });
    });
  }
}

/** Whether the script has defined the player. A server may also answer with a page of its own. */
function library(src) {
  return (tab.library ??= new Promise((done) => {
    const onEnd = () => done(Boolean(window.cmdpLab));
    document.head.append(Object.assign(document.createElement("script"), { src, onload: onEnd, onerror: onEnd }));
  }));
}

function sayItFailed(parent, src) {
  const textContent = `The player could not be loaded from ${new URL(src, location.href)}. Reload the page to try again.`;
  parent.replaceChildren(Object.assign(document.createElement("p"), { role: "alert", textContent }));
}

export default function ({ data: bytes, parentElement: parent, setTriggerValue }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  const loaded = library(data.library);
  const isTop = !("picture" in data);
  if (isTop) tab.send = setTriggerValue;
  if (tab.data && tab.data.visitor !== data.visitor) {
    if (isTop) remind();
  } else {
    if (endsGame(data)) keepForBack();
    Object.assign(tab, { data, path: location.pathname });
    if (data.present) document.body.classList.add("cmdp-presenting");
    writeAddress(true);
    heard(isTop);
    if (!isTop) loaded.then((works) => parent.isConnected && (works ? show(parent, data) : sayItFailed(parent, data.library)));
  }
  return () => {
    parent.player?.destroy();
    parent.player = null;
  };
}

function show(parent, { picture, lecture, query, cue }) {
  tab.player = parent.player ??= window.cmdpLab.mount(parent, {
    ownsPage: true,
    busy: () => awaitsScene(parent),
    onDrawn: () => writeAddress(),
    onPreset: (step) => send("preset", step),
    onLecture: (place) => send("lecture", place),
    onPage: (key) => send("page", key),
    onPress: (settings) => send("open", settings),
    onOpen: (settings) => {
      keepForBack();
      send("open", settings);
    },
  });
  follow(tab.player, picture && { ...picture, query, cue }, lecture);
}

/** Show `message`, and if it is a draft each newer one, until the player is given another. */
async function follow(player, message, lecture) {
  player.show(message, lecture);
  if (!message?.draft) return;
  const news = await fetch(message.draft.next).then((answer) => answer.json()).catch(() => null);
  if (!news) await new Promise((done) => setTimeout(done, RETRY_MS));
  if (player.message !== message || player.root.hidden || !player.root.isConnected) return;
  if (news) follow(player, { ...message, ...news }, lecture);
  else send("again", true);
}
