// JupyterLite's kernel loads this in the place of Pyodide's own script.
import { startPython } from "./python.js";

export async function loadPyodide({ stdout, stderr }) {
  const pyodide = await startPython({ stdout, stderr });
  pyodide.runPython("from grader.site.inside.starting import start; start()");
  addEventListener("message", ({ data }) => data?.stop && heed(pyodide, data.stop));
  return pyodide;
}

/** The page puts a signal's number in `stop[0]`. The grader's time limit comes on top of that. */
function heed(pyodide, stop) {
  const use = pyodide.setInterruptBuffer;
  pyodide.setInterruptBuffer = (timer) => use(timer ? either(stop, timer) : stop);
  use(stop);
}

function either(stop, timer) {
  return {
    get 0() {
      return Atomics.exchange(stop, 0, 0) || timer[0];
    },
    set 0(cleared) {},
  };
}
