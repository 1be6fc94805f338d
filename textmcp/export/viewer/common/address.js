// Keeps the page's place after the # of its address, so that it can be linked to and gone back to.

const WRITE_DELAY_MS = 150; // Browsers limit how often the address may change.

export class Address {
  #place;
  #timer;

  /** `place` gives the present place as an object, and `follow` is told one that is asked for. */
  constructor(place, follow) {
    this.#place = place;
    this.follow = () => {
      clearTimeout(this.#timer);
      follow(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
    };
    addEventListener("popstate", this.follow);
  }

  get href() {
    return new URL(`#${new URLSearchParams(this.#place())}`, location).href;
  }

  /** Puts the present place in the address, without a step in the history for Back. */
  update() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => history.replaceState(null, "", this.href), WRITE_DELAY_MS);
  }

  /** Runs `move`, so that Back returns to the present place. */
  jump(move) {
    const origin = this.href;
    history.replaceState(null, "", origin);
    move();
    clearTimeout(this.#timer); // It could overwrite the place that Back is going to.
    if (this.href !== origin) history.pushState(null, "", this.href);
  }
}
