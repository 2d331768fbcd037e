# shellcheck shell=bash
# Installs Claude Code, Codex and Gemini CLI for the tests of the presets. Sourced by test.sh, after tools.sh.

# Only Claude Code's install script runs: it puts the native program in place.
install_agent_programs() {
  echo "Installing the agent programs in $tools"
  mkdir -p "$tools/agents" &&
    cp scripts/agents/package.json scripts/agents/package-lock.json "$tools/agents" &&
    (cd "$tools/agents" && PATH=$bin:$PATH && npm ci --silent --ignore-scripts && node node_modules/@anthropic-ai/claude-code/install.cjs)
}

install_agents() {
  if [ -x "$bin/node" ] && once agents "$(cksum <scripts/agents/package-lock.json)" install_agent_programs; then
    export LEASEHUB_TEST_AGENTS=$tools/agents/node_modules/.bin
  else
    missing "npm could not install the agent programs" "the tests of the presets"
  fi
}
