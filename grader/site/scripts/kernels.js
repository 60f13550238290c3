// Makes JupyterLite's kernel act as a local one does: its name, its version and the stop button.

const SIGINT = 2;

export function adaptKernels(client, specs, version, warn) {
  mendWaiting();
  const stops = new Map(); // by kernel, what stops its running cell
  const createOriginal = specs.factories.get("python");
  const spec = { ...specs.specs.kernelspecs.python, name: "python3", display_name: "Python 3" };

  async function create(options) {
    const kernel = await createOriginal(options);
    const stop = new Int32Array(new SharedArrayBuffer(4));
    kernel.ready.then(
      () => kernel._worker.postMessage({ stop }),
      () =>
        kernel.isDisposed ||
        warn("Python could not start. Make sure that you are online, and reload the page."),
    );
    const { executeRequest, kernelInfoRequest } = kernel;
    kernel.executeRequest = async (content) => {
      stops.set(kernel.id, () => {
        stop[0] = SIGINT;
        kernel._inputDelegate?.resolve(""); // Python reads no signal while it waits for `input`
      });
      try {
        return await executeRequest.call(kernel, content);
      } finally {
        stops.delete(kernel.id);
        stop[0] = 0; // a signal that came too late must not stop the next cell
      }
    };
    kernel.kernelInfoRequest = async () => {
      const info = await kernelInfoRequest.call(kernel);
      return { ...info, language_info: { ...info.language_info, version: version } };
    };
    return kernel;
  }

  specs._specs.delete("python");
  specs.register({ spec, create });
  const dropWaitingCells = client.interrupt.bind(client);
  client.interrupt = async (id) => {
    stops.get(id)?.();
    await dropWaitingCells(id);
  };
}

/** The kernel's channel expects a promise, but gets a string if the worker has answered already. */
function mendWaiting() {
  const { waitAsync } = Atomics;
  if (waitAsync)
    Atomics.waitAsync = (...given) => ({
      async: true,
      value: Promise.resolve(waitAsync(...given).value),
    });
}
