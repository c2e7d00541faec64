/** Reading from the server: one way to wait, to fail and to read again. */

import {
  createContext,
  type Dispatch,
  type ReactNode,
  type SetStateAction,
  useContext,
  useEffect,
  useState,
} from "react";

import { messageOf, sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank, Waiting } from "../ui/parts.js";
import type { Api } from "./api.js";
import { useProfile } from "./profile.js";

interface Freshness {
  /** Everything shown is read again when this rises. */
  round: number;
  refresh: () => void;
  /** The number of readings under way. */
  pending: number;
  setPending: Dispatch<SetStateAction<number>>;
}

const Context = createContext<Freshness | null>(null);

export const useFreshness = () => useContext(Context) as Freshness;

export function FreshnessProvider({ children }: { children: ReactNode }) {
  const [round, setRound] = useState(0);
  const [pending, setPending] = useState(0);
  const refresh = () => setRound((last) => last + 1);
  return <Context.Provider value={{ round, refresh, pending, setPending }}>{children}</Context.Provider>;
}

export interface Loading<T> {
  value?: T;
  error?: string;
}

const get = <T,>(api: Api, path: string) => api.get<T>(path);

/** What `read` makes of `path`. The last value stays until there is another, so a failure loses no typing. */
export function useLoading<T>(path: string, read: (api: Api, path: string) => Promise<T> = get): Loading<T> {
  const { api } = useProfile();
  const { round, setPending } = useFreshness();
  const [loading, setLoading] = useState<Loading<T>>({});
  useEffect(() => {
    let isWanted = true;
    setPending((count) => count + 1);
    void read(api, path)
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ error: messageOf(error) }),
      )
      .then((result) => {
        setPending((count) => count - 1);
        if (isWanted) setLoading(({ value }) => ({ value, ...result }));
      });
    return () => {
      isWanted = false;
    };
  }, [api, path, read, round, setPending]);
  return loading;
}

interface Props<T> {
  from: Loading<T>;
  /** Ends the sentence "Loading …". */
  what: string;
  /** Says why the wait may be long. */
  note?: string;
  children: (value: T) => ReactNode;
}

export function Loaded<T>({ from: { value, error }, what, note = "", children }: Props<T>) {
  const { refresh } = useFreshness();
  if (!value && !error) return <Waiting>{`Loading ${what}… ${note}`}</Waiting>;
  return (
    <>
      {error && (
        <Blank failed title={`Could not load ${what}`} text={sentence(error)}>
          <Button outlined onClick={refresh}>
            Try again
          </Button>
        </Blank>
      )}
      {value && children(value)}
    </>
  );
}
