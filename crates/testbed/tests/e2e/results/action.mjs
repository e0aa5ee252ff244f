// An action that runs its input `script` with the packages that the stock actions are built on.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";

import * as core from "@actions/core";

const script = core.getInput("script", { required: true });
// Each takes a second to load.
const load = (name, words) => (words.test(script) ? import(`@actions/${name}`) : {});
const artifact = (await load("artifact", /artifact\.|upload\(|download\(/)).default;
const cache = await load("cache", /cache\.|save\(|restore\(/);

const read = (file) => fs.readFileSync(file, "utf8");

const tools = {
  artifact,
  assert,
  cache,
  core,
  fs,
  randomBytes,
  read,
  sha256: (file) => createHash("sha256").update(fs.readFileSync(file)).digest("hex"),
  trace: (...words) => fs.appendFileSync(process.env.TRACE, `${words.join(" ")}\n`),

  /** Uploads an artifact of one file, `<name>.txt`. */
  upload(name, content, options) {
    fs.writeFileSync(`${name}.txt`, content);
    return artifact.uploadArtifact(name, [`${name}.txt`], ".", options);
  },

  async download(name) {
    const { id, digest } = (await artifact.getArtifact(name)).artifact;
    const path = fs.mkdtempSync(`${process.env.RUNNER_TEMP}/download-`);
    const { digestMismatch } = await artifact.downloadArtifact(id, { path, expectedHash: digest });
    assert.equal(digestMismatch, false);
    return read(`${path}/${name}.txt`);
  },

  /** Saves a cache of one file, and says whether that worked. */
  async save(key, content, options) {
    fs.writeFileSync("cached", content);
    return (await cache.saveCache(["cached"], key, options)) !== -1;
  },

  async restore(key, ...restoreKeys) {
    fs.rmSync("cached", { force: true });
    return (await cache.restoreCache(["cached"], key, restoreKeys)) ? read("cached") : "miss";
  },
};

const AsyncFunction = (async () => {}).constructor;
await new AsyncFunction(...Object.keys(tools), script)(...Object.values(tools));
