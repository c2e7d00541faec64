/** Writing to the server: the diff before an edit, the notice after it, and its undo. */

import { createContext, type ReactNode, useContext, useRef, useState } from "react";

import { Dialog } from "../ui/Dialog.js";
import { messageOf, sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Link, Prose } from "../ui/parts.js";
import { post } from "./api.js";
import type { Edit } from "./documents.js";
import { useFreshness } from "./loading.js";

export type Standing = "pinned" | "ranked" | "excluded";

interface Notice {
  text: string;
  failed?: boolean;
  /** The edit that can be undone. */
  edit?: Edit;
}

interface Actions {
  /** Runs `task`, says how it went, and has everything read again. */
  run: (task: () => Promise<Notice>) => Promise<void>;
  /** Shows the diff of an edit, and makes it if the user agrees. */
  propose: (path: string, body: object) => void;
  setStanding: (tool: string, standing: Standing, platform?: string) => Promise<void>;
}

const STANDINGS: Record<Standing, string> = {
  pinned: "is pinned. New conversations will always have it.",
  ranked: "is now sent when a message calls for it.",
  excluded: "is excluded. The model can no longer see or call it.",
};

/** Takes the focus if the control that had it is gone, which puts Undo one Tab away. */
function catchFocus(notice: HTMLElement | null) {
  if (document.activeElement === document.body) notice?.focus();
}

const Context = createContext<Actions | null>(null);

export const useActions = () => useContext(Context) as Actions;

export function ActionsProvider({ children }: { children: ReactNode }) {
  const { refresh } = useFreshness();
  const [notice, setNotice] = useState<Notice>();
  const [proposal, setProposal] = useState<{ path: string; body: object; edit: Edit }>();
  const queue = useRef(Promise.resolve());
  const fail = (error: unknown) => setNotice({ text: sentence(messageOf(error)), failed: true });

  const actions: Actions = {
    // In turn, so that the notice that stays is that of the last edit made.
    run: (task) => (queue.current = queue.current.then(task).then(setNotice, fail).then(refresh)),
    propose(path, body) {
      post<Edit>(path, { ...body, dry_run: true }).then((edit) => setProposal({ path, body, edit }), fail);
    },
    setStanding: (tool, standing, platform = "") =>
      write("/tools/standing", { tool, standing, platform }, `${tool} ${STANDINGS[standing]}`),
  };

  function write(path: string, body: object, text: string): Promise<void> {
    setProposal(undefined);
    return actions.run(async () => ({ text, edit: await post<Edit>(path, body) }));
  }

  function undo({ backup_path, revision }: Edit) {
    setNotice(undefined);
    void actions.run(async () => {
      await post("/advisor/rollback", { backup_path, revision });
      return { text: "Undone. The config is as it was." };
    });
  }

  const undoable = notice?.edit?.backup_path ? notice.edit : undefined;
  return (
    <Context.Provider value={actions}>
      <div role="status" aria-label="Notice" className="ts-notices">
        {notice && (
          <div
            key={notice.text}
            ref={catchFocus}
            tabIndex={-1}
            className={`ts-notice ${notice.failed ? "ts-failed" : ""}`}
          >
            <p>
              <Prose>{notice.text}</Prose>
            </p>
            {undoable && <Button onClick={() => undo(undoable)}>Undo</Button>}
            <Link label="Dismiss" onClick={() => setNotice(undefined)}>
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
          action={
            <Button
              onClick={() => void write(proposal.path, proposal.body, "Saved. New conversations use it.")}
            >
              Save
            </Button>
          }
        >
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
