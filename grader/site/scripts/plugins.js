// What this site adds to JupyterLite. `borrow` gives one of its modules.
import { addBar } from "./bar.js";
import { explainDeadLinks, keepDocuments, openRequested } from "./documents.js";
import { adaptKernels } from "./kernels.js";

export async function plugins(borrow, site, received) {
  const { IKernelClient, IKernelSpecs } = await borrow("@jupyterlite/services");
  const { IDocumentManager } = await borrow("@jupyterlab/docmanager");
  const { Notification } = await borrow("@jupyterlab/apputils");
  const { Widget } = await borrow("@lumino/widgets");
  const warn = (text, ...actions) => Notification.warning(text, { autoClose: false, actions });

  async function activate(app, client, specs, documents) {
    await app.activatePlugin(`${site.kernel.name}:kernel`);
    adaptKernels(client, specs, site.python_version, warn);
    keepDocuments(app, documents, site, warn);
    explainDeadLinks(app, warn);
    addBar(app, documents, Widget);
    app.restored.then(async () => {
      document.getElementById("notice").remove();
      await received.catch((error) => warn(`Some lessons could not be fetched. ${error.message}`));
      await app.serviceManager.kernelspecs.refreshSpecs();
      openRequested(app, documents, site, warn);
    });
  }
  return [
    {
      id: "attnlab:site",
      autoStart: true,
      requires: [IKernelClient, IKernelSpecs, IDocumentManager],
      activate,
    },
  ];
}
