package board

import (
	"errors"
	"net/http"
	"slices"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/serve/oauth"
	"github.com/leasehub/leasehub/projects"
)

type consentView struct {
	*oauth.Request
	OnLoopback bool
	Projects   []string
	// Role, Some and Chosen are what the form has.
	Role    coordinator.Role
	Some    bool
	Chosen  []string
	Problem string
}

// Has reports whether a project is ticked.
func (c consentView) Has(project string) bool { return slices.Contains(c.Chosen, project) }

// consent asks the visitor whether a client may have a grant, and takes the answer. The client's
// request stays in the query and is checked both times, so the hub keeps nothing in between.
func (v *visit) consent() error {
	request, err := v.OAuth.Read(v.ctx(), v.caller, v.r.URL.Query())
	if errors.Is(err, api.InvalidArgument) {
		return pageError{err}
	} else if err != nil {
		return err
	}
	if request.Refusal != "" {
		return v.leave(request.Refusal, nil)
	}
	inReach := v.Coordinator.ProjectsInReach(v.caller)
	view := consentView{Request: request, OnLoopback: auth.OnLoopback(request.Redirect), Projects: projects.Names(inReach), Role: request.Roles[len(request.Roles)-1]}
	if v.r.Method != http.MethodPost {
		return v.showConsent(http.StatusOK, view)
	}

	form := v.r.PostForm // Not the query, which is the client's.
	if form.Get("decision") == "deny" {
		return v.leave(request.Deny())
	}
	if view.Role, view.Some = coordinator.Role(form.Get("role")), form.Get("reach") != "all"; view.Some {
		view.Chosen = form["project"]
	}
	var keys []identity.Key
	for _, p := range inReach {
		if view.Has(p.Name) {
			keys = append(keys, p.Key)
		}
	}
	if view.Some && (len(keys) == 0 || len(keys) != len(view.Chosen)) {
		view.Problem = "Tick at least one of the projects below, and no other."
		return v.showConsent(http.StatusBadRequest, view)
	}
	return v.leave(request.Allow(v.ctx(), view.Role, keys))
}

func (v *visit) showConsent(status int, view consentView) error {
	v.letFormsLeave()
	return v.render(status, page[consentView]{Name: "consent", Title: "Connect a client", Content: view})
}

// leave sends the browser back to the client.
func (v *visit) leave(location string, err error) error {
	if err == nil {
		v.redirect(location)
	}
	return err
}

// letFormsLeave is for a page whose form may be answered with a redirect to a client. A browser
// holds every redirect that follows to form-action, and the client may send it on anywhere.
func (v *visit) letFormsLeave() { v.w.Header().Set("Content-Security-Policy", contentPolicy) }
