package doctor_test

import (
	"net/http"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/cli/doctor"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

func TestSignInIsTriedThroughThePublicURL(t *testing.T) {
	t.Parallel()
	behind := func(front *hubtest.Front) func() report {
		s := hubtest.New(t, "")
		s.Settings += "public_url: " + front.URL + "\n"
		s.AddProject(config.Local)
		examineFile(t, s.ConfigPath).want("sign-in", doctor.OK, "not tried while the hub is down")
		s.Start()
		front.Add(s)
		return func() report { return examineFile(t, s.ConfigPath) }
	}
	atRoot := hubtest.NewFront(t, "")
	behind(atRoot)().want("sign-in", doctor.OK, "can sign in at "+atRoot.URL+"/mcp")

	front := hubtest.NewFront(t, "/hub")
	examineAgain := behind(front)
	const standard = "/.well-known/oauth-authorization-server/hub"
	examineAgain().want("sign-in", doctor.Warning, standard+", which is not the hub's → have the proxy pass")
	front.Mux.Handle(standard, front.Pass)
	examineAgain().want("sign-in", doctor.OK, "can sign in at "+front.URL+"/mcp")
	front.Mux.Handle("/hub/.well-known/", http.NotFoundHandler())
	examineAgain().want("sign-in", doctor.Warning, "cannot sign in: "+front.URL+"/.well-known/oauth-protected-resource/mcp")
	front.Mux.Handle("/hub/mcp", http.NotFoundHandler())
	examineAgain().want("sign-in", doctor.Warning, "answers 404 Not Found, without a WWW-Authenticate header")

	examine(t, func(cfg *config.Config) { cfg.PublicURL = "http://hub.example.com" }).want("sign-in", doctor.Warning, "plain HTTP")
}
