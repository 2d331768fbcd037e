// Package api declares what goes over the wire, once for the tools, the board and the
// command line: the tools' arguments and results, and the errors with their codes.
package api

import (
	"net/http"
	"net/url"

	"github.com/leasehub/leasehub/coordinator"
)

// Programs outside the hub know these as the coordinator's, so that is where they are defined.
type (
	// Code is the kind of a refusal.
	Code = coordinator.Code
	// Error is a refusal, worded for the caller.
	Error = coordinator.Error
)

// The codes.
const (
	NotFound                = coordinator.NotFound
	Unauthorized            = coordinator.Unauthorized
	Forbidden               = coordinator.Forbidden
	InvalidArgument         = coordinator.InvalidArgument
	AlreadyClaimed          = coordinator.AlreadyClaimed
	NotReady                = coordinator.NotReady
	LeaseLost               = coordinator.LeaseLost
	VerifyFailed            = coordinator.VerifyFailed
	Conflict                = coordinator.Conflict
	Unsupported             = coordinator.Unsupported
	ForgeUnavailable        = coordinator.ForgeUnavailable
	SandboxUnavailable      = coordinator.SandboxUnavailable
	OutcomeUnknown          = coordinator.OutcomeUnknown
	Unavailable             = coordinator.Unavailable
	Internal           Code = "internal"
)

// NewError returns a refusal. Neither text ends in a full stop.
func NewError(code Code, message, next string) *Error {
	return &Error{Code: code, Message: message, Next: next}
}

// A refusal goes out as text for a model or a person, and beside that as data for a program.
const (
	// ErrorMeta is the key of an [Error] in the _meta of a tool's result. In the
	// structured content it would fail the tool's output schema.
	ErrorMeta = "leasehub/error"
	// ErrorHeader has the code, message and next of an HTTP refusal, encoded as a URL's query.
	ErrorHeader = "Leasehub-Error"
)

// WriteError answers an HTTP request with a refusal.
func WriteError(w http.ResponseWriter, status int, e *Error) {
	w.Header().Set(ErrorHeader, url.Values{"code": {string(e.Code)}, "message": {e.Message}, "next": {e.Next}}.Encode())
	AdviseRetry(w, status)
	http.Error(w, e.Error(), status)
}

// AdviseRetry says when to try again, if the status that is about to be sent is 503.
func AdviseRetry(w http.ResponseWriter, status int) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
}

// ReadError returns the refusal that [WriteError] put in a response's header, if there is one.
func ReadError(header http.Header) (*Error, bool) {
	fields, _ := url.ParseQuery(header.Get(ErrorHeader)) // It leaves out what it cannot read.
	if fields.Get("code") == "" {
		return nil, false
	}
	return NewError(Code(fields.Get("code")), fields.Get("message"), fields.Get("next")), true
}

// Invalid returns the refusal of an argument that the caller can correct.
func Invalid(format string, args ...any) error { return coordinator.Invalid(format, args...) }

// NoSandbox refuses a command that cannot be started in a sandbox.
func NoSandbox(why string) error {
	return NewError(SandboxUnavailable, why, "Tell whoever runs the hub")
}

// NoRoom refuses work for the reason that a check of the disk gave. It is nil for nil.
func NoRoom(full error) error {
	if full == nil {
		return nil
	}
	return NewError(Unavailable, full.Error(), "Delete runs that you no longer need, or try again once whoever runs the hub has freed some space")
}

// AskForImage is the advice with a refusal to verify work that needs an image of its own, which only a person can have built.
const AskForImage = "The work is not at fault, so leave it as it is. Try again once that is done, or call release_issue with this as your question, which costs no attempt"

// ErrNoSupervisor refuses a task in a hub that was not told the path of its own program.
var ErrNoSupervisor = NoSandbox("the program that embeds the hub has given no supervisor")

// FromForge is [coordinator.ForgeRefusal].
func FromForge(err error) error { return coordinator.ForgeRefusal(err) }
