// Package forge holds the contracts between the hub and the place where a
// project's issues live, with their types and errors.
//
// The packages github, gitea and local below it implement the contracts, and
// one suite of tests runs against all three. A value serves one repository and
// is safe for concurrent use. Implementations repeat a write only when they know
// that it applied nothing. Otherwise they report the failure: the caller knows
// what is safe to repeat.
package forge
