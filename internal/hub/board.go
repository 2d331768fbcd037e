package hub

import (
	"cmp"
	"context"
	"net/http"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/serve/board"
	"github.com/leasehub/leasehub/internal/serve/oauth"
)

func (h *Hub) board(signIn *oauth.Server) http.Handler {
	return board.New(board.Options{Coordinator: h.Coordinator, Tools: h.tools, Tokens: h.app.Tokens, Throttle: h.app.Throttle, OAuth: signIn, PublicURL: h.cfg.PublicURL, Log: h.log})
}

// SignInLink returns a one-time link to the board, for the hub's own admin token.
func (h *Hub) SignInLink(ctx context.Context) (string, error) {
	secret, err := LocalToken(h.cfg, coordinator.Admin)
	if err != nil {
		return "", err
	}
	admin, err := h.app.Tokens.Authenticate(ctx, secret)
	if err != nil {
		return "", err
	}
	code, err := h.app.Tokens.NewLinkCode(ctx, admin)
	return cmp.Or(h.cfg.PublicURL, h.URL) + board.LinkPath(code), err
}
