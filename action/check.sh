#!/usr/bin/env bash
# The GitHub Action's check. Its inputs arrive as variables; see action.yml.
set -euo pipefail

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }

# The branch is preferred to the event's commit, which is stale when the base has moved since.
find_base() {
  local branch
  branch=$(event .pull_request.base.ref)
  if [[ -n $branch ]] && git rev-parse -q --verify "refs/remotes/origin/$branch" >/dev/null; then
    echo "origin/$branch"
  else
    event '.pull_request.base.sha // .merge_group.base_sha // .before'
  fi
}

is_by_a_person() {
  local signs status=0
  # Without the history nobody can tell, and the check itself then names the cure.
  signs=$(git log --format='%an <%ae>%n%(trailers:key=Co-authored-by,valueonly)' "$base..HEAD" -- 2>/dev/null | sed 's/^/by: /') || return 1
  signs+=$'\n'"author: $(event .pull_request.user.login)"$'\n'"branch: $(event .pull_request.head.ref)"
  grep -Eiq -- "$AGENT_PATTERN" <<<"$signs" || status=$?
  ((status == 1))
}

# Fills `waivers` from the labels that a person with one of the roles has put on the pull request.
find_waivers() {
  local number labels events label giver role givers=""
  number=$(event .pull_request.number)
  [[ -n $number && -n $WAIVER_LABEL ]] || return 0
  labels=$(event '.pull_request.labels[].name | select(. == env.WAIVER_LABEL or startswith(env.WAIVER_LABEL + ":"))')
  [[ -n $labels ]] || return 0
  events=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$number/events")
  while IFS= read -r label; do
    giver=$(jq -rs --arg name "$label" 'add | map(select(.label.name == $name)) | last
      | select(.event == "labeled" and .actor.type == "User") | .actor.login' <<<"$events")
    role=""
    [[ -z $giver ]] || role=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$giver/permission" | jq -r .role_name)
    if [[ -z $role || " $WAIVER_ROLES " != *" $role "* ]]; then
      echo "::warning title=rulekeep::The label $label waives nothing: it needs a person with the role $WAIVER_ROLES."
      continue
    fi
    if [[ $label == "$WAIVER_LABEL" ]]; then waivers+=(--waive all); else waivers+=("--waive=${label#"$WAIVER_LABEL":}"); fi
    [[ ", $givers," == *", $giver,"* ]] || givers+="${givers:+, }$giver"
  done <<<"$labels"
  [[ -z $givers ]] || waivers+=(--by "$givers")
}

check() { "$RULEKEEP" check "--base=$base" ${waivers[@]+"${waivers[@]}"} --format "$1"; }

base=${BASE:-$(find_base)}
if [[ -z $base ]]; then
  echo "::error title=rulekeep::This event has no base. Run on pull_request, or set the input 'base'."
  exit 2
fi
if [[ $ONLY_AGENTS == true ]] && is_by_a_person; then
  echo "rulekeep: skipped, as nothing shows that an agent made this change."
  echo "verdict=skipped" >>"$GITHUB_OUTPUT"
  exit 0
fi

waivers=()
find_waivers
status=0
check github || status=$?
((status < 2)) || exit "$status"
check markdown >>"$GITHUB_STEP_SUMMARY" || true
[[ -z $SARIF ]] || check sarif >"$SARIF" || true
if ((status == 0)); then echo "verdict=pass"; else echo "verdict=block"; fi >>"$GITHUB_OUTPUT"
exit "$status"
