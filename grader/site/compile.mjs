// For Deno. Runs program.py in a Pyodide that has the modules of given.zip, and keeps its result.
import { pathToFileURL } from "node:url";

const [folder] = Deno.args;
const { loadPyodide } = await import(pathToFileURL(`${folder}/pyodide.mjs`).href);
const pyodide = await loadPyodide({ indexURL: `${folder}/` });
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
pyodide.unpackArchive(Deno.readFileSync("given.zip"), "zip", { extractDir });
const program = Deno.readTextFileSync("program.py");
const result = pyodide.runPython(program, { globals: pyodide.toPy({}) });
Deno.writeFileSync("bytecode.zip", result.toJs());
