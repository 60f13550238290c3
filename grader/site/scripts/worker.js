// A worker that answers one request with grader/site/inside/work.py.
import { startPython } from "./python.js";

onmessage = async ({ data }) => {
  try {
    const pyodide = await startPython();
    postMessage(JSON.parse(pyodide.pyimport("grader.site.inside.work").answer(...data)));
  } catch (error) {
    postMessage({ problem: `Python failed: ${String(error).trim().split("\n").pop()}` });
  }
};
