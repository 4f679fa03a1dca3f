import { sampleLines } from './lines.ts';

export const HEAD_LENGTH = 30_000;

/** The bounded parts of a text that all format detectors share. */
export class TextSample {
  /** The whole text. A detector may only slice it. */
  readonly text: string;
  readonly extension: string;
  /** The first `HEAD_LENGTH` characters. */
  readonly head: string;
  /** Line prefixes from evenly spaced windows, including blank lines. */
  readonly lines: string[];

  constructor(text: string, extension: string) {
    this.text = text;
    this.extension = extension;
    this.head = text.slice(0, HEAD_LENGTH);
    this.lines = sampleLines(text);
  }
}

/** Maps the fraction of lines that match a format, once above its threshold, to evidence from 0.5 to 1. */
export const toEvidence = (matchRatio: number): number => (1 + Math.min(1, matchRatio)) / 2;
