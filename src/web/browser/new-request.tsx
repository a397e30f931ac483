// Adds a request for the next run.

import { Dialog } from "./dialog.js";
import { tell } from "./notices.js";
import { post, refresh } from "./server.js";

async function send(fields: Record<string, string>) {
  const { problem } = await post("request", fields);
  if (problem) return problem;
  await refresh();
  tell({ tone: "good", message: "Added for the next run", detail: fields.title });
  return undefined;
}

export const NewRequest = ({ onClose }: { onClose(): void }) => (
  <Dialog title="New request" action={{ label: "Add request", send }} onClose={onClose}>
    <label>
      What is wanted, in one line
      <input name="title" dir="auto" autocomplete="off" required />
    </label>
    <label>
      In full (optional)
      <textarea name="description" rows={5} dir="auto" />
    </label>
  </Dialog>
);
