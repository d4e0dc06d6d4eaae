import { constants, type NodeGCPerformanceDetail, PerformanceObserver } from "node:perf_hooks";
import { getHeapStatistics, setFlagsFromString } from "node:v8";

/** How far the heap may grow past what is live: the larger of the two. */
const ROOM = { share: 0.4, bytes: 90 * 2 ** 20 };
/** So that an operator with little in its heap does not fill the whole room. */
const MOST_SHARE = 1.5;

/**
 * Left alone, V8 lets the heap grow to four times what is live. Its flag takes only a share, and one that suits a large
 * fleet has a small heap collected for every thousand records, which costs a quarter of the operator's time.
 */
export function boundHeapGrowth(): void {
  const adjust = (): void => {
    const share = Math.min(MOST_SHARE, Math.max(ROOM.share, ROOM.bytes / getHeapStatistics().used_heap_size));
    setFlagsFromString(`--heap-growing-percent=${Math.round(100 * share)}`);
  };
  const isMajor = (entry: object): boolean =>
    (entry as { detail: NodeGCPerformanceDetail }).detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR;
  new PerformanceObserver((list) => list.getEntries().some(isMajor) && adjust()).observe({ type: "gc" });
  adjust();
}
