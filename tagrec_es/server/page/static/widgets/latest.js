// Keeps the answer to an old question from overwriting the answer to a newer one.

/** How many milliseconds a question waits for more typing. */
export const TYPING_PAUSE = 120;

export class Latest {
  #turn = 0;

  /** After `pause`, call `ask`. Pass on its answer or its error unless another question was put since. */
  async run(ask, onAnswer, onError, pause = 0) {
    const turn = ++this.#turn;
    if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
    if (turn !== this.#turn) return;
    const deliver = (receiver) => (value) => turn === this.#turn && receiver(value);
    await ask().then(deliver(onAnswer), deliver(onError));
  }

  /** Drop the answer to the open question. */
  cancel() {
    this.#turn++;
  }
}
