// Calls the service.

const BUSY = 429;
const MOST_TRIES = 4;

/** The routes of one namespace: the owner's own, or the sample's. */
export class Api {
  #token;
  #onRefused;

  /** `onRefused` is called with the status if the service does not accept the token. */
  constructor(token, isSample, onRefused) {
    this.#token = token;
    this.#onRefused = onRefused;
    this.isSample = isSample;
  }

  /** Make one of the library's calls, and return its result. */
  async call(name, values = {}) {
    return (await this.#post(`v1/${name}`, JSON.stringify(values), "application/json")).json();
  }

  /** Call one of the routes that only the page uses, and return its result. */
  async page(name, values = {}) {
    return (await this.#post(`page/${name}`, JSON.stringify(values), "application/json")).json();
  }

  /** Tell the service which tags were suggested and which were kept. A failure costs only that count. */
  feedback(shown, kept) {
    if (shown.length) this.call("feedback", { shown, kept }).catch(() => {});
  }

  /** Send a line of JSON and then a file to one of the page's routes, and return the response. */
  sendFile(name, values, file) {
    return this.#post(
      `page/${name}`,
      new Blob([JSON.stringify(values), "\n", file ?? ""]),
      "application/octet-stream",
    );
  }

  async #post(path, body, type) {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": type };
    for (let tries = 1; ; tries++) {
      const response = await fetch(this.isSample ? `sample/${path}` : path, {
        method: "POST",
        headers,
        body,
      }).catch(() => {
        throw new Error("The service did not answer. Check that tagrec-es serve is still running.");
      });
      if (response.ok) return response;
      if (response.status === 401 || response.status === 403) this.#onRefused(response.status);
      if (response.status !== BUSY || tries === MOST_TRIES) throw await errorOf(response);
      await new Promise((resolve) => setTimeout(resolve, 200 * tries));
    }
  }
}

async function errorOf(response) {
  // A proxy in front of the service may answer with something other than JSON.
  const answer = await response.json().catch(() => ({}));
  return new Error(answer.message ?? `The service answered with status ${response.status}.`);
}
