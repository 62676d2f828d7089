// Streamlit's side of the player. It is mounted twice: at the top of the page with the address,
// which also starts the download while the scene is computed, and then with the scene.

function library(src) {
  return (window.cmdpLabLoading ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload }));
  }));
}

export default function ({ data: bytes, parentElement: parent, setTriggerValue }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  const loaded = library(data.library);
  if (!data.scene) {
    // Replace the address, where st.query_params would add to the history at every change.
    history.replaceState(history.state, "", `?${data.query}`);
    if (data.present) document.body.classList.add("cmdp-presenting");
    return;
  }
  parent.send = setTriggerValue;
  loaded.then(() => {
    if (!parent.isConnected) return;
    parent.player ??= window.cmdpLab.mount(parent, {
      ownsPage: true,
      busy: () => parent.closest('[data-stale="true"]'),
      onPreset: (step) => parent.send("preset", step),
      onOpen: (settings) => parent.send("open", settings),
    });
    parent.player.show(data);
  });
  return () => {
    parent.player?.destroy();
    parent.player = null;
  };
}
