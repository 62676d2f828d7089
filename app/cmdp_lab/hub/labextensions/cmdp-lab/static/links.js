// For JupyterLab and Notebook 7: send a lesson's links to wherever the app is.
// Browsers keep this file for good, so package.json names it with its checksum.
(() => {
  const WRITTEN = "http://127.0.0.1:8501/";
  const NO_APP =
    "This Jupyter server cannot start the CMDP Lab app yet. Install cmdp-lab with its extra, [hub], " +
    "then stop your server and start it again. Or run cmdp-lab on your own computer.";
  const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);

  async function isProxied({ baseUrl, token }) {
    if (!config.federated_extensions.some(({ name }) => name.endsWith("/jupyter-server-proxy"))) return false;
    const headers = token ? { Authorization: `token ${token}` } : {};
    const answer = await fetch(`${baseUrl}server-proxy/servers-info`, { headers });
    return answer.ok && (await answer.json()).server_processes.some(({ name }) => name === "cmdp-lab");
  }

  function activate({ serviceManager: { serverSettings } }) {
    let path = config.cmdpLabPath; // set by `cmdp-lab lessons`
    isProxied(serverSettings).then((proxied) => proxied && (path = "cmdp-lab/"));
    const isRemote = !["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);

    function redirect(event) {
      const link = event.target.closest?.(`.jp-RenderedHTMLCommon a[href^="${WRITTEN}"]`);
      if (!link) return;
      if (path) link.href = serverSettings.baseUrl + path + link.href.slice(WRITTEN.length);
      else if (isRemote && event.type === "click" && !confirm(`${NO_APP}\n\nLook for it on your computer?`)) {
        event.preventDefault();
      }
    }
    // Before the click too, for "Copy link" and the middle button.
    for (const type of ["pointerover", "focusin", "click"]) document.addEventListener(type, redirect, true);
  }

  // What Jupyter's build tools would wrap it in: a container, as in webpack's module federation.
  const plugin = { id: "cmdp-lab:links", autoStart: true, activate };
  (window._JUPYTERLAB ??= {})["cmdp-lab"] = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
