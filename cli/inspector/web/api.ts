import { useCallback, useEffect, useState } from "preact/hooks";

const POLL_MS = 1500;

// The key leaves the address bar at once, and lasts as long as the tab.
const linked = /^#key=(.+)/.exec(location.hash)?.[1];
if (linked) {
  sessionStorage.setItem("key", linked);
  history.replaceState(null, "", "#approvals");
}

export async function call<Reply>(path: string, body?: object): Promise<Reply> {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${sessionStorage.getItem("key")}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("kubectl cb4a ui has stopped.")));
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

export interface Polled<Data> {
  data?: Data;
  error?: string;
  refresh(): Promise<void>;
}

/** Keeps a view current for as long as it is shown. */
export function usePolling<Data>(path: string, intervalMs = POLL_MS): Polled<Data> {
  const [state, setState] = useState<Omit<Polled<Data>, "refresh">>({});
  const refresh = useCallback(
    () =>
      call<Data>(path).then(
        (data) => setState({ data }),
        ({ message }) => setState(({ data }) => ({ data, error: message })),
      ),
    [path],
  );
  useEffect(() => {
    void refresh();
    const timer = setInterval(() => document.hidden || refresh(), intervalMs);
    return () => clearInterval(timer);
  }, [refresh, intervalMs]);
  return { ...state, refresh };
}

/** Runs what a button does, and keeps its failure to show beside it. */
export function useAction(): { error?: string; busy: boolean; run(action: () => Promise<unknown>): void } {
  const [state, setState] = useState<{ error?: string; busy: boolean }>({ busy: false });
  const run = (action: () => Promise<unknown>): void => {
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      ({ message }) => setState({ busy: false, error: message }),
    );
  };
  return { ...state, run };
}
