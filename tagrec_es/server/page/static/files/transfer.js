// Sends files to the service, and hands its files to the browser.

import { Failure } from "../api.js";
import { el } from "../dom.js";
import { PATIENCE } from "../writes.js";
import { withFieldNames } from "./options.js";

/** The same as the service's limit. Checking it here spares an upload that would be refused. */
const MAX_FILE_BYTES = 64_000_000;
const SLOWEST_BYTES_A_MILLISECOND = 20;
const DOWNLOAD_PATIENCE = 300_000;

const originals = new Map();

/** Keep the bookmark HTML that a user's posts came from, and its options, until the page is reloaded. */
export const rememberOriginal = (api, user, source) =>
  originals.set(JSON.stringify([api.location, user]), source);

export const originalOf = (api, user) => originals.get(JSON.stringify([api.location, user]));

/** Copy a file into memory. A browser refuses to send one that has changed on disk since it was chosen. */
export async function copyOf(file) {
  if (file.size > MAX_FILE_BYTES) return file;
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Failure("The file has changed since you chose it. Choose it again.");
  });
  return new File([bytes], file.name);
}

/** Return how many milliseconds the service may need to take in a file. */
export const patienceFor = (file) => PATIENCE + Math.ceil(file.size / SLOWEST_BYTES_A_MILLISECOND);

/**
 * Send a file, if any, to one of the page's routes. `command` is the one that takes a larger file.
 * Return the `report` in the answer's first line, and any `content` that follows it.
 */
export async function upload(api, route, values, file, command, signal) {
  if (file?.size > MAX_FILE_BYTES)
    throw new Failure(`The page takes files of up to 64 MB. Compress this one, or use ${command}.`);
  signal ??= AbortSignal.timeout(file ? patienceFor(file) : DOWNLOAD_PATIENCE);
  const answer = await api.sendFile(route, { ...values, name: file?.name }, file, signal).catch((error) => {
    throw new Failure(withFieldNames(error.message), error);
  });
  const bytes = new Uint8Array(answer);
  const end = bytes.indexOf("\n".charCodeAt(0)) + 1 || bytes.length;
  return {
    report: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))),
    content: bytes.subarray(end),
  };
}

export function saveFile(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
