import { messageOf } from "../errors.js";
import { type AnyRecord, storedForm } from "../records/record.js";
import type { Problem } from "../text/problems.js";
import type { Session } from "./session.js";
import { credentialGuard } from "./write.js";

/** As `credentialGuard`, for the lines of a file, where one bad line must not hide the next. */
export function credentialProblem(session: Session): (record: AnyRecord) => Problem | undefined {
  const refuse = credentialGuard(session);
  return (record) => {
    try {
      refuse(storedForm(record));
      return undefined;
    } catch (error) {
      return { path: [], message: messageOf(error) };
    }
  };
}
