// Package fakemodel is a scripted model on loopback. It speaks enough of the APIs of Anthropic,
// OpenAI and Google for their real agent programs to run one shell command and say that they are done.
package fakemodel

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The tokens that each answer is said to have cost. The input includes the cached part.
const (
	InputTokens  = 1000
	CachedTokens = 400
	OutputTokens = 50
)

// Script is what the model does in every conversation.
type Script struct {
	// Command is what it has the agent's shell tool run, and Reply what it says once that has run.
	Command, Reply string
	// Refusal, if set, is the HTTP status with which it answers instead: 400, 401, 429 or 503.
	Refusal int
}

// Request is one that asked the model for an answer.
type Request struct {
	Key     string // the API key or bearer token
	Body    string
	Refused bool
}

// Model serves all three APIs at one address.
type Model struct {
	url   string
	trust []string // the variable by which a proxy trusts it

	mu       sync.Mutex
	script   Script
	requests []Request
}

// New starts a model that lasts as long as the test.
func New(t testing.TB, script Script) *Model {
	m, _ := start(t, script, httptest.NewServer)
	return m
}

// NewTLS is New over HTTPS, as a real provider is reached.
func NewTLS(t testing.TB, script Script) *Model {
	m, server := start(t, script, httptest.NewTLSServer)
	file := filepath.Join(t.TempDir(), "model.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	m.trust = []string{"SSL_CERT_FILE=" + file}
	return m
}

func start(t testing.TB, script Script, serve func(http.Handler) *httptest.Server) (*Model, *httptest.Server) {
	m := &Model{script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.handler(anthropic))
	mux.Handle("POST /v1/responses", m.handler(openAI))
	mux.Handle("POST /v1beta/models/{call}", m.handler(google))
	mux.HandleFunc("GET /v1/responses", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUpgradeRequired) // On this, Codex gives up WebSockets at once.
	})
	server := serve(mux)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m, server
}

// Env returns the variables that point each of the programs at the model.
func (m *Model) Env() []string {
	return append([]string{"ANTHROPIC_BASE_URL=" + m.url, "OPENAI_BASE_URL=" + m.url + "/v1", "GOOGLE_GEMINI_BASE_URL=" + m.url}, m.trust...)
}

// Follow replaces the script.
func (m *Model) Follow(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns those so far, refused or not.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// dialect is one provider's API.
type dialect struct {
	// toolResult is in a request once the command has run.
	toolResult string
	// refusals are the bodies of its errors, by status.
	refusals map[int]string
	// call and reply return the events of an answer, each as JSON. The id is the answer's own.
	call, reply func(id int, text string) []string
}

func (m *Model) handler(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The program has gone.
		}
		key := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		m.mu.Lock()
		m.requests = append(m.requests, Request{key, string(body), m.script.Refusal != 0})
		script, id := m.script, len(m.requests)
		m.mu.Unlock()

		switch {
		case script.Refusal != 0:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(script.Refusal)
			fmt.Fprint(w, d.refusals[script.Refusal])
		case strings.HasSuffix(r.URL.Path, ":generateContent"): // Gemini CLI first asks which model the task needs.
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, d.reply(id, `{"complexity_reasoning": "It is one command.", "complexity_score": 1}`)[0])
		case strings.Contains(string(body), d.toolResult):
			stream(w, d.reply(id, script.Reply))
		default:
			stream(w, d.call(id, script.Command))
		}
	}
}

// stream sends server-sent events, each named by its type if it has one.
func stream(w http.ResponseWriter, events []string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			fmt.Fprintf(w, "event: %s\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Any string can be.
	return string(quoted)
}
