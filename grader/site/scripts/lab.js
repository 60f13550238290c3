// The page of the labs: configures JupyterLite, and starts it with this site's plugins.
import { plugins } from "./plugins.js";
import { ROOT, isolate } from "./site.js";
import { DATABASE } from "./storage.js";
import { receiveGiven } from "./work.js";

const RELOADED = `reloaded ${ROOT}`;

export async function start(site) {
  const registered = isolate();
  if (!crossOriginIsolated) {
    // A first visit, or a hard reload, does not pass through the service worker.
    await registered;
    if (Date.now() - sessionStorage.getItem(RELOADED) < 2000) {
      throw new Error("The labs cannot run in this window. Open this address in a tab of its own.");
    }
    sessionStorage.setItem(RELOADED, Date.now());
    return location.reload();
  }
  sessionStorage.removeItem(RELOADED);
  const received = receiveGiven(site);
  // Jupyter takes a plugin from such a container, and lends it its own modules.
  let lent;
  const borrow = async (name) => (await Object.values(lent[name])[0].get())();
  const get = async () => {
    const made = await plugins(borrow, site, received);
    return () => made;
  };
  window._JUPYTERLAB = { attnlab: { init: (modules) => (lent = modules), get } };
  const script = (properties) =>
    document.head.append(Object.assign(document.createElement("script"), properties));
  script({
    id: "jupyter-config-data",
    type: "application/json",
    text: JSON.stringify(configuration(site)),
  });
  await new Promise((onload, onerror) =>
    script({ src: new URL(site.editor, ROOT), onload, onerror }),
  );
}

function configuration(site) {
  const base = ROOT.pathname;
  return {
    appName: "attnlab",
    appUrl: base,
    baseUrl: base,
    fullStaticUrl: `${base}build`,
    fullLabextensionsUrl: `${base}extensions`,
    settingsUrl: `${base}build/schemas`,
    themesUrl: "./build/themes",
    mode: "multiple-document",
    defaultKernelName: "python3",
    contentsStorageName: DATABASE,
    contentsStorageDrivers: ["asyncStorage"], // IndexedDB
    // Restoring the open notebooks would start a kernel for each, and take them from other tabs.
    enableMemoryStorage: true,
    workspacesStorageDrivers: ["memoryStorageDriver"],
    federated_extensions: [
      site.kernel,
      { name: "attnlab", load: "empty.js", extension: "./extension" },
    ],
    disabledExtensions: [
      "@jupyterlab/docmanager-extension:saving-status", // it would flicker with every save
      "@jupyterlite/application-extension:clear-browser-data",
      "@jupyterlite/application-extension:opener",
      "@jupyterlite/application-extension:service-worker-manager",
      "@jupyterlite/application-extension:share-file", // the link would not carry the work
    ],
    litePluginSettings: {
      [`${site.kernel.name}:kernel`]: {
        pyodideUrl: new URL("kernel.js", import.meta.url),
        // What is listed here, the kernel does not try to install.
        loadPyodideOptions: {
          packages: [
            "micropip",
            "piplite",
            "ipykernel",
            "comm",
            "pyodide-kernel",
            "jedi",
            "ipython",
          ],
        },
      },
    },
    settingsOverrides: {
      "@jupyterlab/apputils-extension:themes": { "adaptive-theme": true },
      "@jupyterlab/docmanager-extension:plugin": {
        defaultViewers: { markdown: "Markdown Preview" },
      },
      "@jupyterlab/notebook-extension:tracker": {
        autoStartDefaultKernel: true,
        kernelShutdown: true,
      },
    },
  };
}
