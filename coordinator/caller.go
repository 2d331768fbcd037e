package coordinator

import (
	"fmt"
	"slices"
	"strings"
)

// Role is what a caller may do. Each role includes the ones before it.
type Role string

// The roles, from least to most trusted.
const (
	Viewer  Role = "viewer"  // reads issues and claims
	Worker  Role = "worker"  // holds leases, comments and opens issues
	Manager Role = "manager" // edits and queues issues, and ends anyone's lease
	Admin   Role = "admin"   // a person, who also approves actions and manages tokens
)

var roles = []Role{Viewer, Worker, Manager, Admin}

// ParseRole reads the name of a role in any letter case.
func ParseRole(name string) (Role, error) {
	role := Role(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(roles, role) {
		return "", fmt.Errorf("unknown role %q; the roles are viewer, worker, manager and admin", name)
	}
	return role, nil
}

// Includes reports whether r may do all that other may. An unknown role may do nothing.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(roles, other)
	return needed >= 0 && slices.Index(roles, r) >= needed
}

// Caller is who is asking. Every operation takes one and decides access itself.
type Caller struct {
	// ID is stable and never reused, since leases belong to it.
	ID string
	// Name is what logs and comments call the caller.
	Name string
	Role Role
	// Projects names the projects in reach. Empty means all.
	Projects []string
	// ActiveProject is the one meant when a call names none. It may be empty.
	ActiveProject string
	// MaxComplexity is the hardest that it may claim. Empty means any.
	MaxComplexity Complexity
}

// Require returns a forbidden error unless the caller's role includes role.
func (c Caller) Require(role Role) error {
	if c.Role.Includes(role) {
		return nil
	}
	return newError(
		Forbidden,
		fmt.Sprintf("this needs the %s role, and the token %q is a %s", role, c.Name, c.Role),
		"Ask someone who has that role")
}

// Reaches reports whether the named project is in the caller's reach.
func (c Caller) Reaches(project string) bool {
	return len(c.Projects) == 0 || slices.ContainsFunc(c.Projects, func(name string) bool { return strings.EqualFold(name, project) })
}
