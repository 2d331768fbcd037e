package identity

import "strings"

// via parts the two halves of a grant's caller id.
const via = " via "

// GrantID returns the caller id of a token that the holder of another has granted.
func GrantID(person, grant string) string { return person + via + grant }

// SplitCallerID returns the token that answers for a caller, and the caller's own. They are
// the same, except for a grant.
func SplitCallerID(callerID string) (person, own string) {
	if person, own, isGrant := strings.Cut(callerID, via); isGrant {
		return person, own
	}
	return callerID, callerID
}
