// The shell's half of completion. It only passes the words typed so far, so an installed script never goes stale.

/** Git's completion calls `_git_loop`, with `words` and `cword` set. Its wrapper for zsh does the same. */
const BASH_FUNCTION = `_git_loop () {
  local candidate found="" typed="\${words[cword]}" first=$((\${__git_cmd_idx:-1} + 1))
  while IFS=$'\\t' read -r candidate _; do
    found="$found$candidate"$'\\n'
  done < <(__git loop completion bash -- "\${words[@]:$first:$((cword - first))}" "$typed")
  # After --option= the shell replaces only what follows the sign.
  if [ -n "$found" ]; then __gitcomp_nl "$found" "" "\${typed#--*=}"; fi
}`;

export const SCRIPTS = {
  bash: `# Completion of git loop, through git's own. Load it with: source <(git loop completion bash)
${BASH_FUNCTION}`,
  zsh: `#compdef git-loop
#description the system of record for work done by coding agents
# Save this as _git-loop in a directory of $fpath, or load it with: source <(git loop completion zsh)
_git-loop () {
  local -a found
  found=(\${(f)"$(git loop completion zsh -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)"})
  compset -P '--[a-z-]##='
  if (( $#found )); then
    found=("\${(@)\${(@)found//:/\\\\:}/$'\\t'/:}")
    _describe -V 'git loop' found
  else
    _files
  fi
}
# For those who use git's own script in place of zsh's.
${BASH_FUNCTION}
if [[ $funcstack[1] == _git-loop ]]; then _git-loop "$@"; fi`,
};
