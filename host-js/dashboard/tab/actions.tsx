/** Writing to the server: the diff before an edit, the notice after it, and its undo. */

import { createContext, type ReactNode, useContext, useEffect, useRef, useState } from "react";

import { Dialog } from "../ui/Dialog.js";
import { Button } from "../ui/kit.js";
import { Link, Prose } from "../ui/parts.js";
import type { Api } from "./api.js";
import type { Edit } from "./documents.js";
import { useFreshness } from "./loading.js";
import { useProfile } from "./profile.js";
import type { Notice, Undo } from "./queue.js";

interface Actions {
  /** Runs `task`, says how it went, and has everything read again. Tells whether it succeeded. */
  run: (task: (api: Api) => Promise<Notice>) => Promise<boolean>;
  /** Makes an edit of the config. The server says what has come of it. */
  write: (path: string, body: object, subject?: string) => Promise<boolean>;
  /** Shows the diff of an edit, and makes it if the user agrees. */
  propose: (path: string, body: object) => void;
}

const Context = createContext<Actions | null>(null);

export const useActions = () => useContext(Context) as Actions;

function undoOf({ backup_path, revision, earlier_revision }: Edit, subject: string, last?: Undo) {
  const follows = last?.revision === earlier_revision;
  if (follows && subject && last.subject === subject) return { ...last, revision };
  return backup_path ? { backup_path, revision, subject } : undefined;
}

/** So that a second click finds nothing left to undo. */
const undone = new WeakSet<Undo>();

async function rollBack(api: Api, undo: Undo): Promise<Notice> {
  if (!undone.has(undo)) await api.post("/advisor/rollback", undo);
  undone.add(undo);
  return { text: "Undone. The config is as it was." };
}

export function ActionsProvider({ children }: { children: ReactNode }) {
  const { api, queue } = useProfile();
  const { refresh, pending } = useFreshness();
  const [notice, setNotice] = useState<Notice>();
  const [proposal, setProposal] = useState<{ path: string; body: object; edit: Edit }>();
  const box = useRef<HTMLDivElement>(null);
  const undo = notice?.undo;

  useEffect(() => queue.watch({ onNotice: setNotice, onEnd: refresh }), [queue, refresh]);

  // The notice takes the focus if the control that had it is gone, which puts Undo one Tab away.
  useEffect(() => {
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true });
  }, [notice, pending]);

  const actions: Actions = {
    run: (task) => queue.run(() => task(api)),
    write: (path, body, subject = "") =>
      actions.run(async () => {
        const edit = await api.post<Edit>(path, body);
        const [last, text] = [queue.notice, edit.message];
        const tone = edit.as_asked === false ? "warn" : "good";
        if (edit.changed) return { text, tone, undo: undoOf(edit, subject, last?.undo) };
        if (last?.undo?.revision !== edit.revision) return { text, tone };
        const isRepeat = subject && subject === last.undo.subject && !last.isOfEarlier;
        return isRepeat ? last : { text, tone, undo: last.undo, isOfEarlier: true };
      }),
    propose(path, body) {
      api
        .post<Edit>(path, { ...body, dry_run: true })
        .then((edit) => setProposal({ path, body, edit }), queue.fail);
    },
  };

  function save({ path, body }: { path: string; body: object }) {
    setProposal(undefined);
    void actions.write(path, body);
  }

  return (
    <Context.Provider value={actions}>
      <div role="status" aria-label="Notice" className="ts-notices">
        {notice && (
          <div ref={box} tabIndex={-1} className="ts-notice" data-tone={notice.tone}>
            <p>
              <Prose>{notice.text}</Prose>
            </p>
            {undo && (
              <Button onClick={() => void actions.run((api) => rollBack(api, undo))}>
                {notice.isOfEarlier ? "Undo the last edit" : "Undo"}
              </Button>
            )}
            <Link label="Dismiss" onClick={() => queue.tell()}>
              ×
            </Link>
          </div>
        )}
      </div>
      {children}
      {proposal && (
        <Dialog
          title="Save these changes?"
          onClose={() => setProposal(undefined)}
          action={<Button onClick={() => save(proposal)}>Save</Button>}
        >
          <p>{proposal.edit.message}</p>
          <p className="ts-hint">
            Only these lines of <code>{proposal.edit.path}</code> change. A backup is made first.
          </p>
          <Diff text={proposal.edit.diff} />
        </Dialog>
      )}
    </Context.Provider>
  );
}

function Diff({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n").slice(2);
  return (
    <pre className="ts-diff" tabIndex={0}>
      {lines.length
        ? lines.map((line, at) => (
            <span key={at} className={{ "+": "ts-good", "-": "ts-bad" }[line.charAt(0)] ?? "ts-faint"}>
              {line.replace(/^@@ \S+ \+(\d+).*/, "line $1")}
            </span>
          ))
        : "The file says this already."}
    </pre>
  );
}
