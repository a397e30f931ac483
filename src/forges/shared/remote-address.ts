/** The server's web address and the repository's path, from a clone address of any form. */
export function splitRemote(url: string): { origin: string; path: string } | undefined {
  const [, scheme, host, path] = /^(https?):\/\/(?:[^/]*@)?([^/]+)\/(.+?)(?:\.git)?\/*$/.exec(url) ?? [];
  if (path) return { origin: `${scheme}://${host}`, path };
  const [, sshHost, sshPath] = /^(?:ssh:\/\/)?[^/@]+@([^/:]+)(?::\d+\/|[:/])(.+?)(?:\.git)?\/*$/.exec(url) ?? [];
  return sshPath ? { origin: `https://${sshHost}`, path: sshPath } : undefined;
}
