//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// client calls tools with one plain POST each. The SDK's client would hide what the
// history must show, since it retries some failures and gives up for good on others.
type client struct {
	cluster *cluster
	token   string
	http    http.Client
}

// arguments has those of every tool that the workers call.
type arguments struct {
	Number      int    `json:"number,omitempty"`
	WorkerID    string `json:"worker_id,omitempty"`
	WaitSeconds *int   `json:"wait_seconds,omitempty"`
	LeaseID     string `json:"lease_id,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Verdict     string `json:"verdict,omitempty"`
	Summary     string `json:"summary,omitempty"`
	Reason      string `json:"reason,omitempty"`
	Body        string `json:"body,omitempty"`
	Branch      string `json:"branch,omitempty"`
	Path        string `json:"path,omitempty"`
	Content     string `json:"content,omitempty"`
}

// call returns a result's status or a refusal's code, or else noReply.
func (c *client) call(url, tool string, args arguments, idempotencyKey string) (answer string, result gjson.Result) {
	ctx, hangUp := context.WithCancel(c.cluster.Context())
	defer hangUp()
	lossy := c.cluster.lossy.Load()
	if lossy && rand.N(4) == 0 {
		defer time.AfterFunc(rand.N(5*time.Millisecond), hangUp).Stop()
	}
	body, err := c.post(ctx, url, tool, args, idempotencyKey)
	reply := gjson.GetBytes(body, "result")
	if err != nil || !reply.Exists() || lossy && rand.N(4) == 0 {
		return noReply, result
	}
	if reply.Get("isError").Bool() {
		code, _, _ := strings.Cut(reply.Get("content.0.text").String(), ":")
		return code, result
	}
	result = reply.Get("structuredContent")
	return result.Get("status").String(), result
}

func (c *client) post(ctx context.Context, url, tool string, args arguments, idempotencyKey string) ([]byte, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, encoded)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/mcp", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + c.token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	if idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", idempotencyKey)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}
