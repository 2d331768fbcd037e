package board

import (
	"github.com/leasehub/leasehub/internal/auth"
)

type tokensView struct {
	Tokens []auth.Token
	// Connect is the address that a chat client is given, if the hub signs such clients in.
	Connect string
}

func (v *visit) tokens() (err error) {
	var view tokensView
	if view.Tokens, err = v.Tokens.ListFor(v.ctx(), v.caller); err != nil {
		return err
	}
	if v.OAuth != nil {
		view.Connect = auth.IssuerAt(v.PublicURL).Resource()
	}
	return v.show(page[tokensView]{Name: "tokens", Title: "Tokens", Content: view})
}

func (v *visit) revokeGrant() (string, error) {
	name, err := v.Tokens.RevokeGrant(v.ctx(), v.caller, v.value("id"))
	return name + " is revoked.", err
}
