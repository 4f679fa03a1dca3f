import { useQuery } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ChevronDown, ChevronUp } from 'lucide-react';
import { memo, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import type { Span } from '../../src-core/api/call.ts';
import { sendRequest, useIpcQuery } from '../api.ts';
import { formatCompact, formatInteger } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { QueryBoundary } from '../ui/states.tsx';
import { getChunkCount, getChunkIndex, splitChunk, getChunkWindow, mergeSpans } from './chunks.ts';
import { scrollToElement } from './scroll-to-element.ts';
import './result.css';

// Chromium limits an element's height to about 33 million pixels.
const MAX_LIST_HEIGHT = 8_000_000;
const ESTIMATED_CHUNK_HEIGHT = 2400;
/** The previous and next buttons treat spans at most this far apart, such as one record's fields, as one region. */
const MAX_REGION_GAP = 300;
const MINIMAP_RESOLUTION = 200;
const CHUNK_CACHE_TTL_MS = 30_000;

interface OriginalPaneProps {
  handle: string;
  kept: Span[];
  tokens: number;
}

export function OriginalPane({ handle, kept, tokens }: OriginalPaneProps): ReactNode {
  const size = useIpcQuery('readOriginal', { handle, start: 0, end: 0 });
  const spans = useMemo(() => mergeSpans(kept, 0), [kept]);
  const regions = useMemo(() => mergeSpans(kept, MAX_REGION_GAP), [kept]);
  // The state is an object, so that selecting the same index again triggers a scroll.
  const [selection, setSelection] = useState({ index: 0 });
  const target = useMemo(
    () => regions[selection.index] && { offset: regions[selection.index]!.start },
    [regions, selection],
  );
  const moveSelection = (delta: number): void =>
    setSelection({ index: (selection.index + delta + regions.length) % regions.length });

  return (
    <div className="pane">
      <header className="row">
        <h3>Original</h3>
        <span className="muted grow truncate">{tokens > 0 && `${formatCompact(tokens)} tokens`}</span>
        {regions.length > 0 && (
          <div className="row stepper">
            <output className="small">
              <mark>Kept</mark> {selection.index + 1} of {formatInteger(regions.length)}
            </output>
            <Button
              variant="ghost"
              icon={ChevronUp}
              aria-label="Previous kept part"
              onClick={() => moveSelection(-1)}
            />
            <Button variant="ghost" icon={ChevronDown} aria-label="Next kept part" onClick={() => moveSelection(1)} />
          </div>
        )}
      </header>
      <QueryBoundary query={size}>
        {({ length }) => (
          <div className="original">
            <ChunkList handle={handle} length={length} kept={spans} target={target} />
            <div className="minimap" aria-hidden>
              {[...new Set(regions.map(({ start }) => Math.floor((start / length) * MINIMAP_RESOLUTION)))].map(
                (position) => (
                  <i key={position} style={{ top: `${(position / MINIMAP_RESOLUTION) * 100}%` }} />
                ),
              )}
            </div>
          </div>
        )}
      </QueryBoundary>
    </div>
  );
}

interface ChunkListProps {
  handle: string;
  length: number;
  kept: Span[];
  target?: { offset: number };
}

function ChunkList({ handle, length, kept, target }: ChunkListProps): ReactNode {
  const scrollRef = useRef<HTMLElement>(null);
  const count = getChunkCount(length);
  const estimatedHeight = Math.min(ESTIMATED_CHUNK_HEIGHT, MAX_LIST_HEIGHT / count);
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => estimatedHeight,
    overscan: 1,
  });

  useEffect(() => {
    if (!target || !scrollRef.current) return undefined;
    const getChunkTop = (): number => virtualizer.measurementsCache[getChunkIndex(target.offset)]?.start ?? 0;
    return scrollToElement(scrollRef.current, `mark[data-start="${target.offset}"]`, getChunkTop);
  }, [target, virtualizer]);

  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- a scrollable region must be focusable
    <section ref={scrollRef} className="result-text" tabIndex={0} aria-label="Original">
      <div className="virtual-list" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => (
          <div key={index} ref={virtualizer.measureElement} data-index={index} style={{ top: start }}>
            <Chunk handle={handle} index={index} kept={kept} estimatedHeight={estimatedHeight} />
          </div>
        ))}
      </div>
    </section>
  );
}

interface ChunkProps extends Pick<OriginalPaneProps, 'handle' | 'kept'> {
  index: number;
  estimatedHeight: number;
}

const Chunk = memo(function Chunk({ handle, index, kept, estimatedHeight }: ChunkProps): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['chunk', handle, index],
    queryFn: () => sendRequest('readOriginal', { handle, ...getChunkWindow(index) }),
    staleTime: Infinity,
    gcTime: CHUNK_CACHE_TTL_MS,
  });
  if (error) return <ErrorNotice error={error} />;
  if (!data) return <div aria-busy style={{ height: estimatedHeight }} />;
  return (
    <pre>
      {splitChunk(index, data, kept).map(({ start, text, isKept }) =>
        isKept ? (
          <mark key={start} data-start={start}>
            {text}
          </mark>
        ) : (
          text
        ),
      )}
    </pre>
  );
});

interface ReceivedPaneProps {
  title: string;
  blocks: string[];
  tokens: number;
}

export function ReceivedPane({ title, blocks, tokens }: ReceivedPaneProps): ReactNode {
  return (
    <div className="pane">
      <header className="row">
        <h3>{title}</h3>
        <span className="muted">{formatCompact(tokens)} tokens</span>
      </header>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- a scrollable region must be focusable */}
      <section className="result-text" tabIndex={0} aria-label={title}>
        <pre>{blocks.join('\n\n')}</pre>
      </section>
    </div>
  );
}
