// The one place that says what became of a write: it is done, it was refused, or its outcome is unknown.
//
// The outcome is unknown if the answer is lost or late, or is a fault of the service or a proxy. The page
// then asks the store, for as long as it takes. A request that was held up can still land after that, so a
// write that the store lacks is looked for a few more times.
//
// A browser may send a request twice if its connection is cut. The second then meets the work of the first,
// so a conflict is checked against the store too, and a count in an answer may be too low.

import { CONFLICT } from "./api.js";
import { el } from "./dom.js";
import { quoted, sentence } from "./words.js";

/** After this many milliseconds, the page says that it has no answer yet. */
const SLOW = 4_000;
/** The page waits this long for an answer. The service gives up a small write sooner. */
export const PATIENCE = 20_000;
const LONGEST_PAUSE = 3_000;
const LATER_LOOKS = [2_000, 5_000, 15_000, 40_000];

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let unfinished = 0;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

/** Runs one user's writes in the order in which they were made. */
export class Writes {
  #last = Promise.resolve();
  /** The newest write about each subject. It ends the search for the earlier ones. */
  #newest = new Map();
  /** The `subject` and the `message` of the last write that failed. */
  #failure;
  #toast;
  #say = (message) => this.#toast.show(message);

  constructor(toast) {
    this.#toast = toast;
  }

  /**
   * Make a write after the earlier ones, and resolve once its outcome has been reported. A write has:
   *
   * - `name` and `verb`, which fill the sentence: “name” was not verb.
   * - `subject`, which is what it changes, if the name does not identify that.
   * - `send(signal)`, which makes the request and resolves to the answer.
   * - `ask(signal)`, which reads the store. It resolves to `{ isDone, answer }`, or to `{ part }` with a
   *   sentence on how much of the write the store has.
   * - `done(answer)`. It may follow `failed`, if the write lands late.
   * - `failed(message, error)` and `say(message)`, if the usual place for messages is not the right one.
   * - `patience`, if it may need more than the usual time.
   */
  make({ name, subject = name, say = this.#say, failed = (message) => say(message), ...rest }) {
    const write = { name, subject, say, failed, patience: PATIENCE, ...rest };
    this.#newest.set(subject, write);
    unfinished++;
    const run = () => this.#run(write).finally(() => unfinished--);
    return (this.#last = this.#last.then(run).catch(reportError));
  }

  /** Resolve once the outcomes of the writes that have been made so far are known. */
  finished() {
    return this.#last;
  }

  async #run(write) {
    // This write's report would replace that of a failure, which the person may not have read yet.
    if (this.#failure?.message.isConnected) this.#toast.pin(this.#failure.subject, this.#failure.message);
    this.#toast.unpin(write.subject);
    this.#failure = undefined;
    const slow = setTimeout(() => write.say(unknown(write, "The service has not answered yet.")), SLOW);
    const { answer, error } = await write.send(AbortSignal.timeout(write.patience)).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    clearTimeout(slow);
    if (error?.isRefusal && error.status !== CONFLICT) return this.#fail(write, error);
    const found = error ? await askUntilAnswered(write, error) : { isDone: true, answer };
    write.say(null);
    if (found.isDone) return write.done(found.answer);
    this.#fail(write, error, found.part);
    if (!error.isRefusal) this.#lookAgain(write, error, found.part);
  }

  #fail(write, error, part) {
    this.#failure = { subject: write.subject, message: notDone(write, error, part) };
    write.failed(this.#failure.message, error);
  }

  async #lookAgain(write, error, part) {
    const isNewest = () => this.#newest.get(write.subject) === write;
    for (const wait of LATER_LOOKS) {
      await pause(wait);
      const found = isNewest() && (await write.ask(AbortSignal.timeout(write.patience)).catch(() => null));
      if (!isNewest()) return;
      if (found?.isDone) {
        write.say(null);
        this.#toast.unpin(write.subject);
        return write.done(found.answer);
      }
      if (found?.part && found.part !== part) this.#fail(write, error, (part = found.part));
    }
  }
}

async function askUntilAnswered(write, error) {
  const message = unknown(write, sentence(error.message), " The page is asking the store.");
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_PAUSE)) {
    // The message stays in sight, even if the person goes to another screen.
    if (!message.isConnected) write.say(message);
    const found = await write.ask(AbortSignal.timeout(write.patience)).catch(() => null);
    if (found) return found;
    await pause(wait);
  }
}

function unknown({ name, verb }, ...why) {
  return el("p.note", "It is not known yet whether ", quoted(name), ` was ${verb}. `, why);
}

function notDone({ name, verb }, error, part) {
  const cause = error.status || error.isRefusal ? sentence(error.message) : "The service did not answer.";
  const verdict = part ? ` was ${verb} only in part. ` : ` was not ${verb}. `;
  const finding = !error.isRefusal && ` ${part || "The store does not have the change."}`;
  return el("p.problem", { role: "alert" }, el("span", quoted(name), verdict, cause, finding));
}
