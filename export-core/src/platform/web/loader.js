// Downloads the game and starts it. The export wraps this file in a function that is given `game`.

const site = new URL(".", document.currentScript.src);
const query = new URLSearchParams(location.search);
const scenario = query.get("self-test");
const page = (window.shipmatrix = { state: "loading", report: null });
const element = (name) => document.getElementById(`shipmatrix-${name}`);
const files = new Map(game.files.map(([path, size, version, first]) => [path, { path, size, version, first }]));
const nativeFetch = window.fetch.bind(window);

// What the player sees.

function say(text) {
  if (!element("status")) {
    const status = Object.assign(document.createElement("p"), { id: "shipmatrix-status" });
    status.style.cssText = "position: fixed; inset: auto 0 0; margin: 0; padding: 1em; background: #000; color: #fff";
    document.body.append(status);
  }
  element("status").textContent = text;
  showLoading(true);
}

function showLoading(shown) {
  for (const name of ["loading", "status"]) element(name)?.toggleAttribute("hidden", !shown);
  element("progress")?.toggleAttribute("hidden", page.state !== "loading");
}

function fail(text) {
  console.error(text);
  // The first fault is the cause: a panic is followed by a trap that says nothing.
  if (page.state === "failed") return;
  page.state = "failed";
  say(text);
}

async function firstLack() {
  const draws = (kind) => document.createElement("canvas").getContext(kind);
  const needs = {
    wasm: ["WebAssembly", () => window.WebAssembly],
    webgl: ["WebGL", () => draws("webgl")],
    webgl2: ["WebGL 2", () => draws("webgl2")],
    webgpu: ["WebGPU", () => navigator.gpu?.requestAdapter()],
  };
  for (const [name, isThere] of ["wasm", ...game.needs].map((need) => needs[need])) {
    if (!(await isThere())) return name;
  }
}

// Downloads.

// Content keeps its path in every version, so the query keeps a cache from mixing two of them.
function addressOf({ path, version }) {
  return new URL(path.split("/").map(encodeURIComponent).join("/") + (version ? `?v=${version}` : ""), site).href;
}

async function download(file, onBytes = () => {}) {
  const response = await nativeFetch(addressOf(file)).catch(() => ({ status: "no answer" }));
  if (!response.ok) throw new Error(`${file.path} could not be downloaded (${response.status})`);
  const [reader, chunks] = [response.body.getReader(), []];
  for (let part; !(part = await reader.read()).done; onBytes(part.value.length)) chunks.push(part.value);
  const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer());
  if (bytes.length !== file.size) throw new Error(`${file.path} has ${bytes.length} bytes instead of ${file.size}`);
  file.bytes = bytes;
}

async function downloadAll(wanted) {
  const total = wanted.reduce((sum, file) => sum + file.size, 0);
  const [unit, scale] = total < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  let arrived = 0;
  const show = (count) => {
    arrived += count;
    if (page.state !== "loading") return;
    Object.assign(element("progress") ?? {}, { max: total, value: arrived });
    say(`${(arrived / scale).toFixed(1)} of ${(total / scale).toFixed(1)} ${unit}`);
  };
  show(0);
  // A browser fails requests when thousands are open at once.
  const queue = wanted.values();
  await Promise.all(Array.from({ length: 8 }, async () => { for (const file of queue) await download(file, show); }));
}

// The game's own requests for its content get what was preloaded. Engines also ask for files that need not exist,
// as Bevy does for .meta files, and take nothing but 404 for "no". Some hosts answer 403, so the answer is given here.
function serveContent() {
  const folders = new Set([...files.keys()].filter((path) => path.includes("/")).map((path) => path.split("/")[0]));
  const pathOf = (address) => {
    const url = new URL(address, document.baseURI);
    if (url.origin !== site.origin || !url.pathname.startsWith(site.pathname)) return "";
    const path = url.pathname.slice(site.pathname.length);
    try { return decodeURIComponent(path); } catch { return path; }
  };
  const sourceOf = (file) => (file.bytes ? (file.blob ??= URL.createObjectURL(new Blob([file.bytes]))) : addressOf(file));
  window.fetch = (request, options) => {
    const isGet = (options?.method ?? request.method ?? "GET").toUpperCase() === "GET";
    const path = isGet ? pathOf(request.url ?? request) : "";
    if (files.has(path)) return nativeFetch(sourceOf(files.get(path)), request.url ? request : options);
    if (!folders.has(path.split("/")[0])) return nativeFetch(request, options);
    if (!path.endsWith(".meta")) console.error(`${path} is not among the game's files`);
    return Promise.resolve(new Response(null, { status: 404 }));
  };
  const open = XMLHttpRequest.prototype.open;
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    const file = method.toUpperCase() === "GET" && files.get(pathOf(address));
    return open.call(this, method, file ? sourceOf(file) : address, ...rest);
  };
}

// What the guest library imports.

function guestImports(memory) {
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
  const testSaves = new Map();
  const storage = () => (scenario === null ? localStorage : { getItem: (key) => testSaves.get(key) ?? null, setItem: (...item) => testSaves.set(...item) });
  const testArguments = scenario === null ? [] : ["--self-test", scenario || "smoke", ...(query.has("headless") ? ["--headless"] : [])];
  // Each gives bytes, a text, or nothing; null means "not found".
  const verbs = {
    arguments: () => [...game.args, ...testArguments].join("\n"),
    list: () => [...files.keys()].join("\n"),
    read: (path) => files.get(path).bytes ?? null,
    download(path) {
      const file = files.get(path);
      if (file.bytes) return "ready";
      const { error } = file;
      // After a failure, the next call tries again.
      if (error) throw ((file.error = file.download = null), error);
      file.download ??= download(file).catch((error) => (file.error = error));
    },
    save: (name, data) => void storage().setItem(`${game.id}/${name}`, Array.from(data, (byte) => String.fromCharCode(byte)).join("")),
    load(name) {
      const saved = storage().getItem(`${game.id}/${name}`);
      return saved === null ? null : Uint8Array.from(saved, (letter) => letter.charCodeAt(0));
    },
    crash: (message) => fail(`The game crashed: ${message}`),
    report: (_, json) => void (page.report = decoder.decode(json)),
    finish(_, line) {
      page.state = "tested";
      say(decoder.decode(line));
      console.log(decoder.decode(line));
    },
  };
  const at = (address, size) => new Uint8Array(memory().buffer, address >>> 0, size >>> 0);
  let answer;
  return {
    shipmatrix_ask(request, requestSize, data, dataSize) {
      const [, verb, name] = decoder.decode(at(request, requestSize).slice()).match(/^(\S+) (.*)$/s);
      let status, result;
      try {
        result = verbs[verb](name, at(data, dataSize).slice());
        status = result === null ? 1 : 0;
      } catch (error) {
        [status, result] = [2, error.message];
      }
      answer = result instanceof Uint8Array ? result : encoder.encode(result ?? "");
      return status;
    },
    shipmatrix_answer_size: () => answer.length,
    shipmatrix_take_answer: (address) => at(address, answer.length).set(answer),
  };
}

// Starting.

function runScript(path) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${path} could not be downloaded`));
    document.head.append(Object.assign(document.createElement("script"), { src: addressOf({ path }), async: false, onload, onerror }));
  });
}

async function start(module, glue) {
  const isMiniquad = "miniquad_add_plugin" in window;
  const nativeInstantiate = WebAssembly.instantiate;
  const instantiate = async (_, imports) => {
    WebAssembly.instantiate = nativeInstantiate;
    if (isMiniquad) {
      register_plugins(plugins);
      const isMissing = (wanted) => wanted.module === "env" && !importObject.env[wanted.name];
      if (WebAssembly.Module.imports(module).some(isMissing)) add_missing_functions_stabs(module);
    }
    const shipmatrix = guestImports(() => instance.exports.memory);
    const instance = await nativeInstantiate(module, { ...imports, ...(isMiniquad && importObject), shipmatrix });
    if (isMiniquad) {
      Object.assign(window, { wasm_memory: instance.exports.memory, wasm_exports: instance.exports });
      init_plugins(plugins);
    }
    page.state = "running";
    showLoading(false);
    return instance;
  };
  if (!glue) {
    const status = (await instantiate(module, {})).exports.main(0, 0);
    if (status && page.state === "running") fail(`The game ended with status ${status}.`);
    return;
  }
  // wasm-bindgen's glue takes no further imports, and runs `main` at once.
  WebAssembly.instantiate = instantiate;
  try {
    await glue.default(glue.default.toString().includes("module_or_path") ? { module_or_path: module } : module);
  } catch (error) {
    // This is how winit leaves `main` with its event loop running.
    if (!error?.message?.startsWith("Using exceptions for control flow")) throw error;
  }
}

async function launch() {
  if (location.protocol === "file:") return fail("This page must come from a web server: see HOSTING.txt.");
  const lack = await firstLack();
  if (lack) return fail(`This game needs ${lack}, which this browser lacks or has switched off.`);
  if (game.canvas && !document.getElementById(game.canvas)) {
    document.body.prepend(Object.assign(document.createElement("canvas"), { id: game.canvas, tabIndex: 1 }));
  }
  // A self-test must not depend on how fast files arrive.
  const wanted = [...files.values()].filter((file) => file.first || scenario !== null);
  const [glue] = await Promise.all([
    game.glue && import(addressOf({ path: game.glue })),
    downloadAll([game.wasm, ...wanted]),
    ...game.scripts.map(runScript),
  ]);
  const module = await WebAssembly.compile(game.wasm.bytes);
  delete game.wasm.bytes;
  serveContent();
  await start(module, glue);
  document.querySelector("canvas")?.focus();
}

launch().catch((error) => fail(`The game cannot start: ${error?.message ?? error}`));
