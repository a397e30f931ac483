import type { Api } from "../shared/api.js";

const DEVELOPER = 30;

/** `project` is its path in the API. */
export const isDeveloper = async (api: Api, project: string, id: number | undefined): Promise<boolean> =>
  ((await api.find<{ access_level: number }>(`${project}/members/all/${id}`))?.access_level ?? 0) >= DEVELOPER;

/** A project's access token is a member too. */
export const isPersonWhoWrites = async (api: Api, project: string, id: number | undefined): Promise<boolean> =>
  (await isDeveloper(api, project, id)) && !(await api.get<{ bot?: boolean }>(`/users/${id}`)).bot;
