/** Splits a stream of JSON objects, with or without line breaks between them, into the text of each object. */
export class JsonStreamSplitter {
  #pendingText = '';
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  get pendingLength(): number {
    return this.#pendingText.length;
  }

  /** Returns the objects that end in `chunk`. */
  push(chunk: string): string[] {
    const objects: string[] = [];
    let start = 0;
    for (let index = 0; index < chunk.length; index++) {
      const character = chunk[index];
      if (this.#isEscaped) this.#isEscaped = false;
      else if (character === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#isEscaped = character === '\\';
      else if (character === '{' && this.#depth++ === 0) start = index;
      else if (character === '}' && this.#depth > 0 && --this.#depth === 0) {
        objects.push(this.#pendingText + chunk.slice(start, index + 1));
        this.#pendingText = '';
      }
    }
    if (this.#depth > 0) this.#pendingText += chunk.slice(start);
    return objects;
  }
}
