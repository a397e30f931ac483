import { expect, onTestFinished, test, vi } from "vitest";
import { parseDate } from "../../src/text/dates.ts";

test.each([
  ...["2037-03-24", "2037/3/24", "24/03/2037", "3/24/2037", "24.03.2037", "24-Mar-2037", "March 24th, 2037"].map(
    (text) => [text, "00:00"],
  ),
  ["2037-03-24T10:00:00Z", "10:00"],
  ["2037-03-24T10:00:00.000123+02:00", "08:00"],
  ["2037-03-24 10:00:00 +0100", "09:00"],
  ["2037-03-24 10:00:00 UTC", "10:00"],
  ["3/24/2037 1:05 PM", "13:05"],
  ["3/24/2037 12:05:00 AM", "00:05"],
  ["Tue, 24 Mar 2037 10:00:00 GMT", "10:00"],
  ["Tue Mar 24 10:00:00 2037 -0500", "15:00"],
])("%s can mean one thing", (text, time) => expect(parseDate(text).toISOString()).toMatch(`2037-03-24T${time}`));

test.each(["2037-02-30", "2037-03-24T25:00Z", "2037", "10:00", "3/4/37", "2037-03-24 10:00 CST", "soon", "50123"])(
  "%s is no date",
  (text) => expect(() => parseDate(text)).toThrow(`"${text}" is not a date`),
);

test("a date that can mean two days is refused with both", () => {
  expect(() => parseDate("03/04/2037")).toThrow("it can be 2037-04-03 or 2037-03-04");
  expect(parseDate("04/04/2037").toISOString()).toMatch("2037-04-04");
});

test("only a typed time without a zone is this machine's", () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  onTestFinished(() => vi.unstubAllEnvs());
  const hour = (text, zone) => parseDate(text, { zone }).getUTCHours();
  expect(hour("2037-03-24 10:00", "local")).toBe(new Date("2037-03-24T10:00").getUTCHours());
  expect([hour("2037-03-24 10:00"), hour("2037-03-24 10:00Z", "local"), hour("2037-03-24", "local")]).toEqual([
    10, 10, 0,
  ]);
});
