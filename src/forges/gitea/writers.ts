// Who may write to a repository on Gitea. No one call says so: the call for a user's rights needs an administrator, and
// overlooks teams whose rights are given for each unit.

import { sameName } from "../../rules/actors.js";
import type { Api } from "../shared/api.js";
import type { Lack } from "../shared/project.js";

interface TeamJson {
  id: number;
  permission: string;
  units_map?: Record<string, string> | null;
}

const WRITES = ["write", "admin", "owner"];

const writesCode = ({ permission, units_map: units }: TeamJson): boolean =>
  WRITES.includes(units?.["repo.code"] ?? permission);

/** A user's own repository has none. */
async function teamsOf(api: Api, repo: string): Promise<TeamJson[]> {
  return (await api.probe("GET", `${repo}/teams`)).status === 405 ? [] : api.all<TeamJson>(`${repo}/teams`);
}

export async function mayWrite(api: Api, repo: string, login: string): Promise<boolean> {
  const name = encodeURIComponent(login);
  // These are all who may write, and the members of teams that may only read.
  const assignees = await api.all<{ login: string }>(`${repo}/assignees`);
  if (!assignees.some((each) => sameName(each.login, login))) return false;
  const teams = await teamsOf(api, repo);
  if (teams.every(writesCode)) return true;
  const own = await api.getIfAllowed<{ permission: string }>(`${repo}/collaborators/${name}/permission`);
  if (WRITES.includes(own?.permission ?? "")) return true;
  for (const { id } of teams.filter(writesCode))
    if ((await api.probe("GET", `/teams/${id}/members/${name}`)).status === 200) return true;
  return false;
}

export async function lacksForWriters(api: Api, repo: string): Promise<Lack[]> {
  const teams = await teamsOf(api, repo);
  if (teams.every(writesCode)) return [];
  for (const { id } of teams.filter(writesCode))
    if ((await api.probe("GET", `/teams/${id}/members?limit=1`)).status !== 200) {
      const right = "the scope read:organization, from an owner of the organization";
      return [{ right, to: "tell its writers from its readers, so some writers will not be heard", isOptional: true }];
    }
  return [];
}
