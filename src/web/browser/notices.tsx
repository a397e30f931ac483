// What came of an action. A success fades, and a refusal stays until it is dismissed.

import { Text } from "../views/parts.js";
import { store, useStore } from "./store.js";

interface Notice {
  tone: "good" | "bad";
  message: string;
  detail?: string;
}

const notices = store<Notice[]>([]);
const SHOWN_MS = 4000;

const dismiss = (notice: Notice) => notices.set(notices.value.filter((each) => each !== notice));

export function tell(notice: Notice): void {
  notices.set([...notices.value.filter(({ tone }) => tone === "bad").slice(-2), notice]);
  if (notice.tone === "good") setTimeout(() => dismiss(notice), SHOWN_MS);
}

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const Notices = () => (
  <div class="notices" role="status">
    {useStore(notices).map((notice) => (
      <div class={`notice ${notice.tone}`}>
        <p>
          <b>
            <Text>{sentence(notice.message)}</Text>
          </b>
          <span class="note">
            <Text>{notice.detail}</Text>
          </span>
        </p>
        {notice.tone === "bad" && (
          <button type="button" onClick={() => dismiss(notice)}>
            Dismiss
          </button>
        )}
      </div>
    ))}
  </div>
);
