import { type ReactNode, useLayoutEffect, useRef } from "react";

import { Button } from "./kit.js";
import { Panel } from "./parts.js";

interface Props {
  title: string;
  onClose: () => void;
  /** The button that goes on, beside the one that cancels. */
  action: ReactNode;
  children: ReactNode;
}

/** A modal dialog. The browser keeps the focus in it, and closes it on Escape. */
export function Dialog({ title, onClose, action, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = dialog.current;
    shown?.showModal();
    // Only one that is closed before it is removed gives the focus back.
    return () => shown?.close();
  }, []);
  return (
    <dialog ref={dialog} className="ts-dialog" aria-label={title} onClose={onClose}>
      <Panel title={title}>
        {children}
        <div className="ts-actions">
          <Button outlined onClick={() => dialog.current?.close()}>
            Cancel
          </Button>
          {action}
        </div>
      </Panel>
    </dialog>
  );
}
