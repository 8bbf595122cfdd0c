// The one place that holds what the person has typed and the store does not have yet.
//
// A draft belongs to one page, one namespace and one user. It is written on every edit, to the tab's storage
// and to the browser's. The first keeps two tabs from taking each other's work at a reload. The second serves
// the new tab in which the link of a restarted service opens.

const STORAGES = [sessionStorage, localStorage];

const keyOf = (...parts) => JSON.stringify([location.pathname, "draft", ...parts]);

/** Return the keys of the drafts whose names begin with some parts. */
function keysUnder(...parts) {
  const start = `${keyOf(...parts).slice(0, -1)},`;
  return [...new Set(STORAGES.flatMap(Object.keys))].filter((key) => key.startsWith(start));
}

const erase = (key) => STORAGES.forEach((storage) => storage.removeItem(key));

/** Throw away the drafts of every user of a namespace. */
export const discardDrafts = (namespace) => keysUnder(namespace).forEach(erase);

export class Drafts {
  #owner;
  #onFull;

  /** `onFull` is called if the browser has no room for a draft. */
  constructor(namespace, user, onFull) {
    this.#owner = [namespace, user];
    this.#onFull = onFull;
  }

  /** Return the draft of a kind, such as "review", and of a subject if that kind has many. */
  open(kind, subject = "") {
    return new Draft(keyOf(...this.#owner, kind, subject), this.#onFull);
  }

  /** Return the subjects that have a draft of a kind. */
  subjects(kind) {
    return keysUnder(...this.#owner, kind).map((key) => JSON.parse(key).at(-1));
  }
}

class Draft {
  #key;
  #onFull;

  constructor(key, onFull) {
    this.#key = key;
    this.#onFull = onFull;
    /** The draft's fields. Every edit makes a new object, so an old one shows whether there has been any. */
    this.value = JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "{}");
  }

  update(fields) {
    this.set({ ...this.value, ...fields });
  }

  set(value) {
    // The browser's storage may hold the draft of another tab, which may be closed by now.
    const own = [null, sessionStorage.getItem(this.#key), JSON.stringify(this.value)];
    const storages = own.includes(localStorage.getItem(this.#key)) ? STORAGES : [sessionStorage];
    this.value = value;
    const json = JSON.stringify(value);
    storages.forEach((storage) => storage.removeItem(this.#key));
    try {
      if (json !== "{}") for (const storage of storages) storage.setItem(this.#key, json);
    } catch {
      this.#onFull();
    }
  }

  clear() {
    this.set({});
  }

  /** Fill a text field from the draft, and keep there whatever is typed in it. */
  bind(name, input) {
    input.value = this.value[name] ?? input.value;
    input.addEventListener("input", () => this.update({ [name]: input.value || undefined }));
  }
}
