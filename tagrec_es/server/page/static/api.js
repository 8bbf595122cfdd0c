// Calls the service. Every address is relative, so the page works under any path.

export const CONFLICT = 409;
const BUSY = 429;
const MOST_TRIES = 4;
const READ_PATIENCE = 90_000;

/** A call that failed. `isRefusal` says that the call is known to have changed nothing. */
export class Failure extends Error {
  constructor(message, { status, isRefusal = true } = {}) {
    super(message);
    this.status = status;
    this.isRefusal = isRefusal;
  }
}

/** The routes of one namespace: the owner's own, or the sample's. */
export class Api {
  /** The store and the namespace, in the service's words. */
  location;
  #onRefused;

  /** `onRefused` is given the status and the token if the service does not accept that token. */
  constructor(token, isSample, onRefused) {
    this.token = token;
    this.isSample = isSample;
    this.#onRefused = onRefused;
  }

  /** Make one of the library's calls, and return its result. A `signal` replaces the usual time limit. */
  call(name, values = {}, signal) {
    return this.#post(`v1/${name}`, JSON.stringify(values), signal, (response) => response.json());
  }

  /** Call one of the routes that only the page uses, and return its result. */
  page(name, values = {}, signal) {
    return this.#post(`page/${name}`, JSON.stringify(values), signal, (response) => response.json());
  }

  /** Send a line of JSON and then a file to one of the page's routes, and return the answer's bytes. */
  sendFile(name, values, file, signal) {
    const body = new Blob([JSON.stringify(values), "\n", file ?? ""]);
    return this.#post(`page/${name}`, body, signal, (response) => response.arrayBuffer());
  }

  /** Tell the service which tags were suggested and which were kept. A failure costs only that count. */
  feedback(shown, kept) {
    if (shown.length) this.call("feedback", { shown, kept }).catch(() => {});
  }

  async #post(path, body, given, read) {
    const { token } = this;
    const signal = given ?? AbortSignal.timeout(READ_PATIENCE);
    const type = body instanceof Blob ? "application/octet-stream" : "application/json";
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": type };
    const lost = () => {
      const advice = signal.aborted ? " in time." : ". Check that tagrec-es serve is still running.";
      throw new Failure(`The service did not answer${advice}`, { isRefusal: false });
    };
    for (let tries = 1; ; tries++) {
      const address = this.isSample ? `sample/${path}` : path;
      const response = await fetch(address, { method: "POST", headers, body, signal }).catch(lost);
      if (response.ok) return read(response).catch(lost);
      if (response.status === 401 || response.status === 403) this.#onRefused(response.status, token);
      if (response.status !== BUSY || tries === MOST_TRIES) throw await failureOf(response);
      await new Promise((resolve) => setTimeout(resolve, 200 * tries));
    }
  }
}

async function failureOf(response) {
  const { status } = response;
  // A proxy in front of the service may answer with something other than JSON.
  const { message, stored } = await response.json().catch(() => ({}));
  const isRefusal = status < 500 && !stored;
  return new Failure(message ?? `The service answered with status ${status}.`, { status, isRefusal });
}
