/** Writing to the server: the diff before an edit, the notice after it, and its undo. */

import { createContext, type ReactNode, useContext, useEffect, useRef, useState } from "react";

import { Dialog } from "../ui/Dialog.js";
import { messageOf, sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Link, Prose, type Tone } from "../ui/parts.js";
import { post } from "./api.js";
import type { Edit } from "./documents.js";
import { useFreshness } from "./loading.js";

/** The backup that Undo restores, and the config that it may replace. */
interface Undo {
  backup_path: string;
  revision: string;
  /** What the edit was about. Edits of one subject in a row are undone together. */
  subject: string;
}

interface Notice {
  text: string;
  tone?: Tone;
  undo?: Undo;
  /** Whether `undo` is for an edit before the action that `text` speaks of. */
  isOfEarlier?: boolean;
}

interface Actions {
  /** Runs `task`, says how it went, and has everything read again. Tells whether it succeeded. */
  run: (task: () => Promise<Notice>) => Promise<boolean>;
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

export function ActionsProvider({ children }: { children: ReactNode }) {
  const { refresh, pending } = useFreshness();
  const [notice, setNotice] = useState<Notice>();
  const [proposal, setProposal] = useState<{ path: string; body: object; edit: Edit }>();
  const queue = useRef(Promise.resolve(true));
  /** The notice as the next task in the queue must find it, which may be before it is rendered. */
  const latest = useRef<Notice>(undefined);
  const box = useRef<HTMLDivElement>(null);
  const tell = (next?: Notice) => setNotice((latest.current = next));

  // The notice takes the focus if the control that had it is gone, which puts Undo one Tab away.
  useEffect(() => {
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true });
  }, [notice, pending]);

  function fail(error: unknown) {
    tell({ text: sentence(messageOf(error)), tone: "bad", undo: latest.current?.undo, isOfEarlier: true });
    return false;
  }

  const actions: Actions = {
    run(task) {
      // In turn, so that the notice that stays is that of the last edit made.
      const told = queue.current.then(task).then(tell);
      return (queue.current = told.then(() => true, fail).finally(refresh));
    },
    write: (path, body, subject = "") =>
      actions.run(async () => {
        const edit = await post<Edit>(path, body);
        const [last, text] = [latest.current, edit.message];
        const tone = edit.as_asked === false ? "warn" : "good";
        if (edit.changed) return { text, tone, undo: undoOf(edit, subject, last?.undo) };
        if (last?.undo?.revision !== edit.revision) return { text, tone };
        const isRepeat = subject && subject === last.undo.subject && !last.isOfEarlier;
        return isRepeat ? last : { text, tone, undo: last.undo, isOfEarlier: true };
      }),
    propose(path, body) {
      post<Edit>(path, { ...body, dry_run: true }).then((edit) => setProposal({ path, body, edit }), fail);
    },
  };

  async function undo(): Promise<Notice> {
    const last = latest.current?.undo;
    // A second click finds nothing left to undo.
    if (last) await post("/advisor/rollback", last);
    return { text: "Undone. The config is as it was." };
  }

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
            {notice.undo && (
              <Button onClick={() => void actions.run(undo)}>
                {notice.isOfEarlier ? "Undo the last edit" : "Undo"}
              </Button>
            )}
            <Link label="Dismiss" onClick={() => tell()}>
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
