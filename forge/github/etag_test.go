package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// taggedServer answers /NAME with a thousand bytes for each letter of NAME.
type taggedServer struct{}

func (taggedServer) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("ETag", `"same"`)
	if req.Header.Get("If-None-Match") == `"same"` {
		w.WriteHeader(http.StatusNotModified)
	} else {
		w.Body.WriteString(strings.Repeat(req.URL.Path[1:], 1000))
	}
	return w.Result(), nil
}

func TestTheCacheDropsTheLeastRecentlyUsedToStayWithinItsBytes(t *testing.T) {
	t.Parallel()
	cache := newETagCache(taggedServer{}, 3500) // room for two small replies
	for i, step := range []struct {
		name   string
		cached bool
	}{
		{"a", false}, {"b", false}, {"a", true},
		{"c", false}, {"a", true}, {"b", false},
		{"oversized", false}, {"oversized", false}, {"a", true}, {"b", true},
	} {
		resp, err := cache.RoundTrip(httptest.NewRequest(http.MethodGet, "/"+step.name, nil))
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil || resp.StatusCode != http.StatusOK || string(body) != strings.Repeat(step.name, 1000) {
			t.Errorf("step %d: got status %d, %d bytes, %v", i, resp.StatusCode, len(body), err)
		}
		if cached := resp.Header.Get(fromCache) != ""; cached != step.cached {
			t.Errorf("step %d: %s came from the cache: %v, want %v", i, step.name, cached, step.cached)
		}
	}
}
