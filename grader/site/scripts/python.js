// Starts Pyodide, in a worker, with the libraries and the grader.
import { ROOT, fetched } from "./site.js";

export async function startPython(options = {}) {
  const site = await (await fetched("site.json", { cache: "no-cache" })).json();
  const [pyodide, ...archives] = await Promise.all([
    load(site.pyodide, options),
    ...site.archives.map(gunzipped),
  ]);
  const packages = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const archive of archives) unpack(pyodide.FS, packages, archive);
  pyodide.runPython("__import__('importlib').invalidate_caches()");
  addChecks(pyodide, `${packages}/${site.key_folder}`, site.checks);
  return pyodide;
}

/** Its files have other names here: some servers compress nothing, and know no .mjs or .wasm. */
async function load(folder, options) {
  const indexURL = new URL(`${folder}/`, ROOT).href;
  const binary = gunzipped(`${folder}/pyodide.asm.wasm.bin`);
  const fetchAsUsual = fetch;
  globalThis.fetch = async (address, ...rest) =>
    String(address).endsWith("/pyodide.asm.wasm")
      ? new Response(await binary, { headers: { "Content-Type": "application/wasm" } })
      : fetchAsUsual(address, ...rest);
  const [loader, module] = await Promise.all([
    import(`${indexURL}pyodide.js`),
    import(`${indexURL}pyodide.asm.js`),
  ]);
  const loading = loader.loadPyodide({ ...options, indexURL, createPyodideModule: module.default });
  const [pyodide] = await Promise.all([loading, binary]); // without its binary, Pyodide would only wait
  globalThis.fetch = fetchAsUsual;
  return pyodide;
}

async function gunzipped(path) {
  const stream = (await fetched(path)).body.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The archive has a line of JSON with each file's size, and then the files. */
function unpack(FS, folder, archive) {
  let at = archive.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, at)))) {
    const path = `${folder}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, archive.subarray(at, (at += size)), { canOwn: true });
  }
}

/**
 * Adds the key's files, each of which is fetched when Python first opens it. The rest of its lab's
 * follow once the cell has ended, so later checks neither wait nor need the connection.
 */
function addChecks({ FS, ERRNO_CODES }, folder, names) {
  const nodes = new Map(names.map((name) => [name, FS.create(`${folder}/${name}`)]));
  const labOf = (name) => name.split("-")[0];
  const fill = (node, data) =>
    Object.assign(node, { contents: new Uint8Array(data), usedBytes: data.byteLength });
  const fetchLab = async (lab) => {
    for (const [name, node] of nodes) {
      if (labOf(name) === lab && !node.usedBytes)
        fill(node, await (await fetched(`checks/${name}`)).arrayBuffer());
    }
  };
  let fetching = Promise.resolve();
  for (const [name, node] of nodes) {
    const open = () => {
      if (node.usedBytes) return;
      const data = fetchedAtOnce(`checks/${name}`);
      if (!data) throw new FS.ErrnoError(ERRNO_CODES.EIO);
      fill(node, data);
      fetching = fetching.then(() => fetchLab(labOf(name))).catch(console.warn);
    };
    node.stream_ops = { ...node.stream_ops, open };
  }
}

/** Python cannot wait for a promise. Gives null if the file cannot be had. */
function fetchedAtOnce(path) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
  request.open("GET", new URL(path, ROOT), false);
  try {
    request.send();
  } catch {
    return null;
  }
  return request.status === 200 ? request.response : null;
}
