package board

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/serve/refusal"
	"github.com/leasehub/leasehub/projects"
)

// A page is the content for one of the templates, with the frame around it.
type page[T any] struct {
	Name  string // of the template
	Title string
	// Live pages fetch themselves again while they are in view.
	Live    bool
	Content T
	frame
}

// A frame is what every page knows of its visit.
type frame struct {
	Caller  coordinator.Caller
	Here    string
	Root    string // leads up from an address that is no page's to the board's folder
	Notice  string
	Waiting int // actions in the inbox
}

// May reports whether a control is worth showing. It is not what guards it.
func (f frame) May(role coordinator.Role) bool { return f.Caller.Role.Includes(role) }

// Frame is for a template that passes the frame on to another.
func (f frame) Frame() frame { return f }

type renderer interface {
	execute(w io.Writer, templates templates, f frame) error
}

func (p page[T]) execute(w io.Writer, templates templates, f frame) error {
	p.frame = f
	return templates[p.Name]().Execute(w, p)
}

// templates parses each page when it is first shown. Together they would be most of the
// objects that the hub keeps, and that each garbage collection scans.
type templates map[string]func() *template.Template

func newTemplates() templates {
	names, _ := fs.Glob(files, "templates/pages/*.html") // Only a bad pattern fails.
	pages := make(templates)
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("layout.html").Funcs(templateFuncs()).ParseFS(files, "templates/*.html", name))
		})
	}
	return pages
}

func (v *visit) show(p renderer) error { return v.render(http.StatusOK, p) }

func (v *visit) render(status int, p renderer) error {
	var body bytes.Buffer
	root := "./" + strings.Repeat("../", strings.Count(v.r.URL.EscapedPath(), "/")-1)
	if err := p.execute(&body, v.templates, frame{v.caller, v.here(), root, v.takeNotice(), v.countWaiting()}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	api.AdviseRetry(v.w, status)
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w) // It fails only if the browser has left.
	return nil
}

func (v *visit) showError(err error) {
	status, problem := v.explain(err)
	if v.render(status, page[string]{Name: "error", Title: http.StatusText(status), Content: problem}) != nil {
		api.AdviseRetry(v.w, status)
		http.Error(v.w, problem, status)
	}
}

// A pageError is a refusal by the board itself, and so advises a person.
type pageError struct{ error }

func (e pageError) Unwrap() error { return e.error }

func refuse(code api.Code, message, next string) error {
	return pageError{api.NewError(code, message, next)}
}

// advisesPeople has the codes whose next step is the same for a person as for an agent.
var advisesPeople = []api.Code{api.Unauthorized, api.Forbidden, api.ForgeUnavailable, api.SandboxUnavailable, api.OutcomeUnknown, api.Unavailable, api.Internal}

// explain words an error for a person, who has no use for advice on which tool to call.
func (v *visit) explain(err error) (status int, problem string) {
	refused := refusal.Of(v.Log, v.r.URL.Path, err)
	first, size := utf8.DecodeRuneInString(refused.Message)
	if !slices.ContainsFunc(v.Coordinator.ProjectsInReach(coordinator.Caller{}), func(p *projects.Project) bool {
		return strings.HasPrefix(refused.Message, p.Name+" ") || strings.HasPrefix(refused.Message, p.Name+"#")
	}) {
		first = unicode.ToUpper(first)
	}
	problem = fmt.Sprintf("%c%s.", first, refused.Message[size:])
	if _, own := errors.AsType[pageError](err); own || slices.Contains(advisesPeople, refused.Code) {
		problem += " " + refused.Next + "."
	}
	return refusal.Status(refused.Code), problem
}
