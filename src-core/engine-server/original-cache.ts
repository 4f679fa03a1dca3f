import { createCipheriv, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Span } from '../api/call.ts';
import { CLAUDE_DESKTOP_PROFILE } from '../api/client-profiles.ts';
import { HANDLE_PATTERN } from '../api/markers.ts';
import { WinnowError } from '../common/errors.ts';
import { once } from '../common/memoize.ts';
import { openDocument, type LazyDocument } from '../engine/lazy-document.ts';
import type { Source } from '../formats/document.ts';
import {
  isStored,
  readOriginal,
  renewOriginal,
  type Draft,
  type Origin,
  type Part,
  createDraft,
  createHandle,
  decodePart,
} from '../store/originals.ts';
import { isTextDuplicate, createSource, type Content } from './content.ts';

const MAX_METADATA_COUNT = 5000;
/** A parsed document takes a few times its text's size. A longer original is still cached, as the only entry. */
const MAX_CACHED_CHARACTERS = 16_000_000;
const IDLE_TTL_MS = 300_000;
const DIGEST_KEY = randomBytes(16);
const DIGEST_IV = Buffer.alloc(12);

/** Metadata of a distinct result, cached by its digest. */
export interface ResultMetadata {
  handle: string;
  /** The `structuredContent` does not repeat the text, so it is the original's last block. */
  includesStructured: boolean;
  /** What a client would have shown: the text or the `structuredContent`, whichever is longer. */
  shownSpan: Span;
  /** The token count of `shownSpan`. Estimated when first logged. */
  tokens?: number;
  /** The UTF-8 size of `shownSpan`. Measured when first logged for a client whose limit is in bytes. */
  byteCount?: number;
}

export interface OpenOriginal extends Origin {
  source: Source;
  document: LazyDocument;
}

/** One call's reference to a result. */
export interface OriginalLease {
  /** Decodes a new result, so it throws when a text is not a valid JSON string. */
  getMetadata(): ResultMetadata;
  open(): OpenOriginal;
  /** Resolves once the handle can be read, by any process. */
  store(): Promise<void>;
  /** Discards the draft file, unless `store` committed it. */
  release(): Promise<void>;
}

/** Caches originals in memory over the store. Identical content is decoded, parsed and stored once. */
export class OriginalCache {
  readonly #home: string;
  readonly #getRetentionDays: () => number;
  readonly #metadataByDigest = new LRUCache<string, ResultMetadata>({ max: MAX_METADATA_COUNT });
  readonly #openOriginals = new LRUCache<string, OpenOriginal>({
    maxSize: MAX_CACHED_CHARACTERS,
    sizeCalculation: ({ source }) => Math.min(source.text.length + 1, MAX_CACHED_CHARACTERS),
    ttl: IDLE_TTL_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(home: string, getRetentionDays: () => number) {
    this.#home = home;
    this.#getRetentionDays = getRetentionDays;
  }

  acquire(content: Content, origin: Origin): OriginalLease {
    const digest = computeDigest(content, origin);
    const cachedMetadata = this.#metadataByDigest.get(digest);
    const handle = cachedMetadata?.handle ?? createHandle(this.#home);
    const parts = selectStoredParts(content, cachedMetadata);
    const startDraft = (): Draft => createDraft(this.#home, handle, { ...origin, parts });
    // A result too large for every client seldom passes whole, so it is written while it is decoded and filtered.
    const byteCount = parts.reduce((sum, { bytes }) => sum + bytes.length, 0);
    let draft = !cachedMetadata && byteCount > CLAUDE_DESKTOP_PROFILE.maxResultSize ? startDraft() : undefined;
    const open = (): OpenOriginal =>
      this.#openOriginals.get(handle) ?? this.#cacheOriginal(handle, origin, parts.map(decodePart));
    const getMetadata = once(() => {
      const metadata = cachedMetadata ?? createMetadata(handle, open().source, parts.length > content.parts.length);
      this.#metadataByDigest.set(digest, metadata);
      return metadata;
    });
    return {
      getMetadata,
      open,
      store: async () => {
        if (!draft && renewOriginal(this.#home, handle)) return;
        await (draft ??= startDraft()).commit();
        draft = undefined;
      },
      release: async () => draft?.discard(),
    };
  }

  has(handle: string): boolean {
    return isStored(this.#home, handle, this.#getRetentionDays());
  }

  /** Checks the store on every call, since the user or another process may have removed the original. */
  async open(handle: string): Promise<OpenOriginal> {
    const original = this.has(handle)
      ? (this.#openOriginals.get(handle) ?? (await this.#loadOriginal(handle)))
      : undefined;
    if (original) return original;
    throw new WinnowError(
      'unknown-handle',
      HANDLE_PATTERN.test(handle)
        ? `No result is stored as ${handle}: it expired or was deleted. Do not retry this handle; call the original tool again for a new one.`
        : 'handle must be the wn_ and 8 letters or digits that a view shows in [winnow wn_…].',
    );
  }

  async #loadOriginal(handle: string): Promise<OpenOriginal | undefined> {
    const stored = await readOriginal(this.#home, handle);
    return stored && (this.#openOriginals.get(handle) ?? this.#cacheOriginal(handle, stored.origin, stored.blocks));
  }

  #cacheOriginal(handle: string, origin: Origin, blocks: string[]): OpenOriginal {
    const source = createSource(blocks, origin.name, origin.mimeType);
    const original = { ...origin, source, document: openDocument(source) };
    this.#openOriginals.set(handle, original);
    return original;
  }

  clear(): void {
    this.#metadataByDigest.clear();
    this.#openOriginals.clear();
  }
}

/** Returns the text blocks, and the `structuredContent` unless it repeats them. Only a new comparison decodes them. */
function selectStoredParts({ parts, structured }: Content, metadata: ResultMetadata | undefined): Part[] {
  if (!structured) return parts;
  if (metadata) return metadata.includesStructured ? [...parts, structured] : parts;
  const decodedParts = [...parts, structured].map((part) => ({ ...part, text: decodePart(part) }));
  const blocks = decodedParts.map(({ text }) => text);
  return isTextDuplicate(blocks.at(-1)!, blocks.slice(0, -1)) ? decodedParts.slice(0, -1) : decodedParts;
}

function createMetadata(handle: string, { text, blockStarts }: Source, includesStructured: boolean): ResultMetadata {
  const end = text.length;
  const jsonStart = includesStructured ? blockStarts.at(-1)! : end;
  const shownSpan = jsonStart > end - jsonStart ? { start: 0, end: jsonStart } : { start: jsonStart, end };
  return { handle, includesStructured, shownSpan };
}

/**
 * GMAC is ten times faster than SHA-256. It resists collisions only while its key and its tags are secret, so a digest
 * must never leave this process.
 */
function computeDigest({ parts, structured }: Content, origin: Origin): string {
  const allParts = structured ? [...parts, structured] : parts;
  const layout = allParts.map(({ bytes, quoted }) => [bytes.length, quoted]);
  const gmac = createCipheriv('aes-128-gcm', DIGEST_KEY, DIGEST_IV);
  gmac.setAAD(Buffer.from(JSON.stringify([origin, parts.length, layout])));
  for (const { bytes } of allParts) gmac.setAAD(bytes);
  gmac.final();
  return gmac.getAuthTag().toString('base64');
}
