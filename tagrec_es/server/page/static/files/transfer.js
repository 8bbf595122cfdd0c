// Sends files to the service, and hands its files to the browser.

import { el } from "../dom.js";
import { withFieldNames } from "./options.js";

/** The same as the service's limit. Checking it here spares an upload that would be refused. */
const MAX_FILE_BYTES = 64_000_000;

/** Send a file, if any, to one of the page's routes. `command` is the one that takes a larger file. */
export async function upload(api, route, values, file, command) {
  if (file?.size > MAX_FILE_BYTES)
    throw new Error(`The page takes files of up to 64 MB. Compress this one, or use ${command}.`);
  return api.sendFile(route, { ...values, name: file?.name }, file).catch((error) => {
    throw new Error(withFieldNames(error.message));
  });
}

/** Save the file that follows a response's first line under a name, and return the report in that line. */
export async function saveFile(response, name) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const lineEnd = bytes.indexOf("\n".charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes.subarray(lineEnd + 1)]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
}
