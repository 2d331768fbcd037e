package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
)

// ServeRunLog serves GET /api/runs/{id}/log. It passes the same gate as run_log and
// answers with the same JSON. With follow=true it streams the lines as plain text,
// and then new ones, until no task of the run is running.
func (h *Handler) ServeRunLog(w http.ResponseWriter, r *http.Request) {
	authenticate := func() (coordinator.Caller, error) { return h.app.Tokens.Bearer(r) }
	caller, err := authenticate()
	if err != nil {
		h.refuseHTTP(w, "run log", err)
		return
	}
	if !h.app.Throttle.Admit(w, caller) {
		return
	}
	req, query := &request{Handler: h, caller: caller, connected: r.Context()}, r.URL.Query()
	tail, _ := strconv.Atoi(cmp.Or(query.Get("tail"), strconv.Itoa(defaultTail))) // The gate refuses the 0 of a bad one.
	follow, _ := strconv.ParseBool(query.Get("follow"))
	asked := api.RunLogArgs{RunArgs: api.RunArgs{Run: api.RunID(r.PathValue("id"))}}
	if query.Get("tail") != "" {
		asked.Tail = new(api.TailLines(tail))
	}
	arguments, _ := json.Marshal(asked) // A string and a number always marshal.

	result, err := req.call(r.Context(), toolNamed("run_log"), arguments)
	if err != nil {
		h.refuseHTTP(w, "run log", err)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if _, held := api.Held(result); held || !follow {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "%s\n", result)
		return
	}

	ctx, cancel := req.waitContext(r.Context())
	defer cancel()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if err := h.app.Runs.Follow(ctx, authenticate, r.PathValue("id"), tail, w, http.NewResponseController(w).Flush); err != nil {
		panic(http.ErrAbortHandler) // So that the client does not take it for the run's end.
	}
}
