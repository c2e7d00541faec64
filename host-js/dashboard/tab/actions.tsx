/** Writing to the server: the diff before an edit, the notice after it, and its undo. */

import { createContext, type ReactNode, useContext, useEffect, useState } from "react";

import { Dialog } from "../ui/Dialog.js";
import { Button } from "../ui/kit.js";
import type { Api } from "./api.js";
import type { Edit } from "./documents.js";
import { useFreshness } from "./loading.js";
import { NoticeBar } from "./NoticeBar.js";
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

interface Proposal {
  path: string;
  body: object;
  edit: Edit;
  /** The control that asked for it. */
  opener: Element | null;
}

const Context = createContext<Actions | null>(null);

export const useActions = () => useContext(Context) as Actions;

function undoOf({ backup_path, revision, earlier_revision }: Edit, subject: string, last?: Undo | null) {
  const follows = last?.revision === earlier_revision;
  if (follows && subject && last.subject === subject) return { ...last, revision };
  return backup_path ? { backup_path, revision, subject } : null;
}

/** So that a second click finds nothing left to undo. */
const undone = new WeakSet<Undo>();

async function rollBack(api: Api, undo: Undo): Promise<Notice> {
  if (!undone.has(undo)) await api.post("/advisor/rollback", undo);
  undone.add(undo);
  return { text: "Undone. The config is as it was.", undo: null };
}

export function ActionsProvider({ children }: { children: ReactNode }) {
  const { api, queue } = useProfile();
  const { refresh } = useFreshness();
  const [notice, setNotice] = useState<Notice>();
  const [proposal, setProposal] = useState<Proposal>();

  useEffect(() => queue.watch({ onNotice: setNotice, onEnd: refresh }), [queue, refresh]);

  const actions: Actions = {
    run: (task) => queue.run(() => task(api)),
    write: (path, body, subject = "") =>
      actions.run(async () => {
        const edit = await api.post<Edit>(path, body);
        const [last, text] = [queue.notice, edit.message];
        const tone = edit.as_asked === false ? "warn" : "good";
        if (edit.changed) return { text, tone, undo: undoOf(edit, subject, last?.undo) };
        if (last?.undo?.revision !== edit.revision) return { text, tone, undo: null };
        const isRepeat = subject && subject === last.undo.subject && !last.isOfEarlier;
        return isRepeat ? last : { text, tone };
      }),
    propose(path, body) {
      const opener = document.activeElement;
      api
        .post<Edit>(path, { ...body, dry_run: true })
        .then((edit) => setProposal({ path, body, edit, opener }), queue.fail);
    },
  };

  async function save({ path, body, opener }: Proposal) {
    setProposal(undefined);
    await actions.write(path, body);
    // Its work is done, so it leaves the focus to the notice, unless the user has moved on.
    if (opener instanceof HTMLElement) opener.blur();
  }

  return (
    <Context.Provider value={actions}>
      <NoticeBar
        notice={notice}
        onUndo={(undo) => void actions.run((api) => rollBack(api, undo))}
        onDismiss={() => queue.tell()}
      />
      {children}
      {proposal && (
        <Dialog
          title="Save these changes?"
          onClose={() => setProposal(undefined)}
          action={<Button onClick={() => void save(proposal)}>Save</Button>}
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
