package hub_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/testing/hubtest"
)

func TestAnAgentLeasesThroughAProxyWithAPathPrefix(t *testing.T) {
	t.Parallel()
	s := hubtest.New(t, "")
	s.Settings += "public_url: https://tools.example.com/hub/\n"
	s.AddProject(config.Local).Open(s, "status:queued")
	s.Start()
	target, err := url.Parse(s.URL)
	s.OK(err)
	proxy := httptest.NewServer(http.StripPrefix("/hub", hubtest.Proxy(func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = "tools.example.com"
	})))
	t.Cleanup(proxy.Close)

	s.URL = proxy.URL + "/hub"
	s.As(coordinator.Worker).Call("request_work", `{}`).Want("status", "claimed")
}
