// processor.js FOLDER: gives the requests on standard input to Perfetto's trace processor, and prints its replies.
//
// Both are streams of the processor's own protocol. FOLDER holds a build of the Perfetto UI, whose `engine_bundle.js`
// runs the processor as WebAssembly. That script expects a browser's worker, so it gets the few parts of one that it uses.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const folder = process.argv[2];
const contents = (url) => fs.readFileSync(path.join(folder, path.basename(String(url))));

const worker = vm.createContext({
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    open(_method, url) {
      this.response = Uint8Array.from(contents(url)).buffer;
    }
    send() {}
  },
  importScripts() {},
  location: { href: "file:///" },
  console: new console.Console(process.stderr),
  TextDecoder,
  Uint8Array,
  crypto,
  performance,
  setTimeout,
});
vm.runInContext("globalThis.self = globalThis", worker);
vm.runInContext(contents("engine_bundle.js").toString(), worker);

// The bundle finishes starting in a promise, which is settled before any timer.
setTimeout(() => {
  const port = { postMessage: (reply) => process.stdout.write(reply) };
  worker.onmessage({ data: port });
  port.onmessage({ data: fs.readFileSync(0) });
});
