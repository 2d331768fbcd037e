package config

import (
	"fmt"
	"slices"
	"strings"
)

// Phase is a project's place in its life cycle. It decides which issues are
// handed out.
type Phase string

// The phases, in the order a project usually meets them.
const (
	Research    Phase = "research"
	Planning    Phase = "planning"
	Design      Phase = "design"
	Development Phase = "development"
	Deployed    Phase = "deployed"
	Maintenance Phase = "maintenance"
	Inactive    Phase = "inactive"
)

// PhaseNames lists every phase.
func PhaseNames() []string {
	return []string{
		string(Research), string(Planning), string(Design), string(Development),
		string(Deployed), string(Maintenance), string(Inactive),
	}
}

// ParsePhase reads the name of a phase in any letter case.
func ParsePhase(name string) (Phase, error) {
	phase := strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains(PhaseNames(), phase) {
		return "", fmt.Errorf("unknown phase %s; the phases are %s", quote(name), strings.Join(PhaseNames(), ", "))
	}
	return Phase(phase), nil
}

// PhaseTable gives, for a phase, the lower-case TYPEs of the labels agent:TYPE
// that it admits. A phase that is absent, or lists "all", admits every type.
type PhaseTable map[Phase][]string

func defaultPhases() PhaseTable {
	return PhaseTable{
		Research:    {"research", "docs"},
		Planning:    {"research", "docs", "code-gen"},
		Design:      {"research", "docs", "code-gen"},
		Maintenance: {"research", "code-gen", "test", "docs", "qc"},
	}
}

// Admits reports whether an issue meant for the given types of agent, possibly
// none, is handed out in the phase. No phase admits the type human.
func (t PhaseTable) Admits(phase Phase, agentTypes []string) bool {
	if phase == Inactive || slices.Contains(agentTypes, "human") {
		return false
	}
	admitted, limited := t[phase]
	if !limited || slices.Contains(admitted, "all") {
		return true
	}
	return !slices.ContainsFunc(agentTypes, func(agent string) bool { return !slices.Contains(admitted, agent) })
}
