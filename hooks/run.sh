# What every git hook of git loop runs. `git loop init` copies it into the git directory, and hooks source it.
# It starts Node only when there may be work, needs no program but git, and returns unless it refuses, so that the
# rest of the calling hook still runs. The caller may set `loop_hook`, and `loop_first`, a hook to run before ours.

loop_node=@NODE@
loop_script=@SCRIPT@

loop_start() {
  if command -v git-loop >/dev/null 2>&1 && command -v node >/dev/null 2>&1; then
    git-loop "$@"
  elif [ -f "$loop_script" ] && [ -x "$loop_node" ]; then
    # Graphical clients and servers often have a bare PATH.
    "$loop_node" "$loop_script" "$@"
  elif [ -f "$loop_script" ] && command -v node >/dev/null 2>&1; then
    node "$loop_script" "$@"
  else
    echo "warning: the $loop_hook hook cannot find git-loop or node, so nothing was checked" >&2
    if [ "$loop_hook" = pre-receive ]; then
      echo "hint:  on the server, install git-loop and run: git loop setup server" >&2
      return 3
    fi
    echo "hint:  install git-loop, then run in a terminal: git loop init" >&2
  fi
}

# With no records and the usual patterns, a message that names no issue and no claim needs nothing.
loop_message_matters() {
  if [ -d .loopstate/records ] || [ -f .git/refs/loop/ledger ]; then return 0; fi
  if git rev-parse --quiet --verify refs/loop/ledger >/dev/null; then return 0; fi
  for loop_file in "$1" .loopstate/config.yaml; do
    [ -f "$loop_file" ] || continue
    while IFS= read -r loop_line || [ -n "$loop_line" ]; do
      case $loop_line in
        *\#[0-9]* | *[Gg][Hh]-[0-9]* | */[Ii][Ss][Ss][Uu][Ee][Ss]/* | *[Ll][Oo][Oo][Pp]-[Cc]* | *patterns*) return 0 ;;
      esac
    done <"$loop_file"
  done
  return 1
}

loop_has_work() {
  case $loop_hook in
    pre-commit) ! git diff --cached --quiet --no-ext-diff -- .loopstate ;;
    commit-msg) loop_message_matters "${1-}" ;;
    post-commit)
      [ -d .loopstate/records ] || return 1
      loop_git_dir=$(git rev-parse --git-dir)
      if [ -d "$loop_git_dir/rebase-merge" ] || [ -d "$loop_git_dir/rebase-apply" ]; then return 1; fi
      ! git diff --quiet --no-ext-diff HEAD^ HEAD -- .loopstate/records 2>/dev/null
      ;;
    post-merge) [ -d .loopstate/records ] && ! git diff --quiet --no-ext-diff ORIG_HEAD HEAD -- .loopstate/records 2>/dev/null ;;
    pre-push | pre-receive) ;;
    *) return 1 ;;
  esac
}

# Git lists the refs once, and each reader needs its own copy.
loop_feed() {
  case $loop_hook in
    pre-push | pre-receive) printf %s "$loop_input" | "$@" ;;
    *) "$@" ;;
  esac
}

# Git LFS sends its files from a pre-push hook, which it does not install where ours has the name.
loop_send_large_files() {
  [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null || return 0
  for loop_file in "${loop_first-}" "$0"; do
    # A hook that git skips sends nothing.
    [ -f "$loop_file" ] && { [ -x "$loop_file" ] || [ "$loop_file" = "$0" ]; } || continue
    while IFS= read -r loop_line || [ -n "$loop_line" ]; do
      case ${loop_line%%#*} in *"lfs pre-push"*) return 0 ;; esac
    done <"$loop_file"
  done
  if git lfs version >/dev/null 2>&1; then
    loop_feed git lfs pre-push "$@"
  elif [ -n "$(git ls-files -- ':(top,attr:filter=lfs)')" ]; then
    echo "error: this repository uses Git LFS, and git-lfs is not on PATH, so its large files would not be sent" >&2
    echo "hint:  install git-lfs, then push again" >&2
    return 2
  fi
}

loop_main() {
  if [ -n "${LOOP_PROBE-}" ]; then
    # `git loop doctor` is asking. Leaving here keeps the user's own hook from running.
    echo "$LOOP_PROBE $loop_hook $(loop_start --version)"
    exit 0
  fi
  loop_input=
  case $loop_hook in
    pre-push | pre-receive)
      while IFS= read -r loop_line; do loop_input="$loop_input$loop_line
"; done
      ;;
  esac
  loop_status=0
  # A manager that was installed again may have renamed our hook, and be calling it. It must not be called back.
  if [ "${0##*/}" != "$loop_hook" ] && git diff --no-index --quiet -- "${loop_first-}" "${0%/*}/$loop_hook" 2>/dev/null; then
    loop_first=
  fi
  if [ -x "${loop_first-}" ]; then loop_feed "$loop_first" "$@" || loop_status=$?; fi
  case $loop_status.$loop_hook in
    0.* | *.post-*) if loop_has_work "$@"; then loop_feed loop_start hook "$loop_hook" -- "$@" || loop_status=$?; fi ;;
  esac
  if [ "$loop_status.$loop_hook" = 0.pre-push ]; then loop_send_large_files "$@" || loop_status=$?; fi
  case $loop_status.$loop_hook in
    0.* | *.post-*) ;;
    *) exit "$loop_status" ;;
  esac
  if [ -n "$loop_input" ]; then
    exec <<END
${loop_input%?}
END
  fi
}

# A lefthook script can source this twice: through our line, and through its `rc` setting.
if [ "${loop_ran-}" != $$ ]; then
  loop_ran=$$
  loop_hook=${loop_hook:-${0##*/}}
  loop_main "$@"
fi
