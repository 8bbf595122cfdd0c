// Runs a review's writes one after another, while the person goes on to the next post.

const warnBeforeLeaving = (event) => event.preventDefault();

export class Writes {
  #last = Promise.resolve();

  /** Run `write` after all the earlier writes. If it fails, call `onError` and go on with the later ones. */
  add(write, onError) {
    const done = (this.#last = this.#last.then(write).catch(onError));
    addEventListener("beforeunload", warnBeforeLeaving);
    done.then(() => done === this.#last && removeEventListener("beforeunload", warnBeforeLeaving));
  }

  /** Resolve once the writes that have been added so far are over. */
  finished() {
    return this.#last;
  }
}
