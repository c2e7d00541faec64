/** The Hermes profile on show. Its `Api` is the only way to the server, so no call can reach another. */

import { createContext, type ReactNode, useContext, useEffect, useState } from "react";

import { Api } from "./api.js";
import { Queue } from "./queue.js";

interface Profile {
  api: Api;
  queue: Queue;
  choices: Map<string, unknown>;
}

/** They outlast the tab, so that a user who comes back finds the actions under way, the notice and its Undo. */
const profiles = new Map<string, Profile>();

function profileInAddress(): Profile {
  const name = new URLSearchParams(location.search).get("profile") ?? "";
  const profile = profiles.get(name) ?? { api: new Api(name), queue: new Queue(), choices: new Map() };
  profiles.set(name, profile);
  return profile;
}

const Context = createContext<Profile | null>(null);

export const useProfile = () => useContext(Context) as Profile;

/** As `useState`, for a choice of what to show, which must still stand when its view is opened again. */
export function useChoice<T>(name: string, initial: T): [T, (value: T) => void] {
  const { choices } = useProfile();
  const [value, setValue] = useState((choices.get(name) ?? initial) as T);
  function choose(next: T) {
    choices.set(name, next);
    setValue(next);
  }
  return [value, choose];
}

/**
 * Hermes mounts the tab anew for each profile, and names that in the address just after our effects have run.
 * It is read only then, since a click on the tab's own link takes the name out and changes nothing.
 */
export function ProfileProvider({ children }: { children: ReactNode }) {
  const [profile, setProfile] = useState<Profile>();
  useEffect(() => queueMicrotask(() => setProfile(profileInAddress())), []);
  return profile && <Context.Provider value={profile}>{children}</Context.Provider>;
}
