// Keeps the answer to an old request from overwriting the answer to a newer one.

/** How many milliseconds a request waits for more typing. */
export const TYPING_PAUSE = 120;

export class Latest {
  #turn = 0;

  /** After `pause`, call `request`. Pass on its answer or its error, unless a newer request was made. */
  async run(request, onAnswer, onError = () => {}, pause = 0) {
    const turn = ++this.#turn;
    if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
    if (turn !== this.#turn) return;
    const deliver = (receiver) => (value) => turn === this.#turn && receiver(value);
    await request().then(deliver(onAnswer), deliver(onError));
  }

  /** Drop the answer to the open request. */
  cancel() {
    this.#turn++;
  }
}
