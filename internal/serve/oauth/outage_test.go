package oauth

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/leasehub/leasehub/internal/auth"
	"github.com/leasehub/leasehub/internal/identity"
	"github.com/leasehub/leasehub/internal/testing/storetest"
)

func TestWhileTheDatabaseIsDownAClientIsToldToTryAgain(t *testing.T) {
	t.Parallel()
	url := storetest.PostgresURL(t)
	proxy := storetest.NewProxy(t, url)
	routes, reply := http.NewServeMux(), httptest.NewRecorder()
	New("https://hub.example.com", auth.New(storetest.Postgres(t, proxy.URL), identity.Names{}), slog.New(slog.DiscardHandler)).AddRoutes(routes)
	proxy.Stop()

	refresh := httptest.NewRequest(http.MethodPost, tokenPath, strings.NewReader("grant_type=refresh_token&client_id=chat&refresh_token=any"))
	refresh.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if routes.ServeHTTP(reply, refresh); reply.Code != http.StatusServiceUnavailable || reply.Header().Get("Retry-After") == "" {
		t.Errorf("got %d with %v: %s", reply.Code, reply.Header(), reply.Body)
	}
}
