package rest_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

func TestASilentServerTimesOut(t *testing.T) {
	t.Parallel()
	for effect, want := range map[rest.Effect]error{rest.Read: forge.ErrUnavailable, rest.Write: forge.ErrOutcomeUnknown} {
		synctest.Test(t, func(t *testing.T) {
			client := rest.NewClient(&http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
				near, far := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, far) }()
				return near, nil
			}})
			ctx, attempt := rest.Begin(t.Context(), effect)
			req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://forge.invalid/", nil)
			if err != nil {
				t.Fatal(err)
			}
			resp, err := client.Do(req)
			if err == nil {
				resp.Body.Close()
			}
			if err := attempt.Lost(err); !errors.Is(err, want) || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want a timeout that is %q", err, want)
			}
		})
	}
}

func TestAnEndlessReplyFails(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		chunk := make([]byte, 1<<20)
		for {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	defer server.Close()
	resp, err := rest.NewClient(rest.NewTransport()).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); !errors.As(err, new(*http.MaxBytesError)) {
		t.Errorf("got %v, want the reply cut off", err)
	}
}

func TestAScanResumesFromBeforeItBeganByTheServersClock(t *testing.T) {
	t.Parallel()
	replied := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	got := rest.ResumeFrom(http.Header{"Date": {replied.Format(http.TimeFormat)}}, 10*time.Second)
	if want := replied.Add(-12 * time.Second); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABadAddressIsRefusedWithoutBeingRepeated(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"", "secret.example.com", "ftp://secret.example.com", "https://me:secret@example.com", "https://example.com?token=secret", "https://secret\x7f"} {
		if _, err := rest.ParseURL(address); !errors.Is(err, forge.ErrRejected) || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseURL(%q) = %v", address, err)
		}
	}
}

func TestAQuoteIsOneShortLine(t *testing.T) {
	t.Parallel()
	got := rest.Quote("bad\n\ttoken xyz "+strings.Repeat("é", 1000), "xyz")
	if !strings.HasPrefix(got, "bad token [redacted] é") || !strings.HasSuffix(got, "é…") || len(got) > 1000 {
		t.Errorf("got %q", got)
	}
}
