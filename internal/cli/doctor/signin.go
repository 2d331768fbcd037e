package doctor

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/internal/auth"
)

// checkSignIn follows a chat client's way through public_url, up to the consent page. A fault
// is only a warning: a hub may have no such clients, or be unable to reach its own address.
func checkSignIn(ctx context.Context, cfg *config.Config) Finding {
	const check = "sign-in"
	issuer := auth.IssuerAt(cfg.PublicURL)
	if issuer == "" {
		return advise(Warning, check, "chat clients cannot sign in, since public_url is plain HTTP and not on loopback", "serve the hub over HTTPS, with the tls key or a proxy")
	}
	if _, err := callHub(ctx, cfg); err != nil {
		return passed(check, "chat clients will connect to "+issuer.Resource()+", which is not tried while the hub is down")
	}
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	if err := discover(ctx, issuer); err != nil {
		return advise(Warning, check, "chat clients cannot sign in: "+err.Error(), "have "+cfg.PublicURL+" and all below it lead to this hub, and restart the hub if public_url is new")
	}
	if standard, found := findsStandardMetadata(ctx, issuer); !found {
		return advise(Warning, check, "chat clients can sign in at "+issuer.Resource()+", unless they look only at "+standard+", which is not the hub's",
			"have the proxy pass that address on to the hub as it is")
	}
	return passed(check, "chat clients can sign in at "+issuer.Resource())
}

// discover goes from the refusal of /mcp to the resource's metadata, and from that to the server's.
func discover(ctx context.Context, issuer auth.Issuer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, issuer.Resource(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // One that cannot be read points nowhere.
	if !slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["resource_metadata"] == issuer.ResourceMetadata() }) {
		return fmt.Errorf("%s answers %s, without a WWW-Authenticate header that names %s", issuer.Resource(), response.Status, issuer.ResourceMetadata())
	}
	if _, err := oauthex.GetProtectedResourceMetadata(ctx, issuer.ResourceMetadata(), issuer.Resource(), http.DefaultClient); err != nil {
		return fmt.Errorf("%s: %w", issuer.ResourceMetadata(), err)
	}
	server, err := sdkauth.GetAuthServerMetadata(ctx, string(issuer), http.DefaultClient)
	if server == nil && err == nil {
		return fmt.Errorf("no well-known address has the metadata of %s", issuer)
	}
	return err
}

// findsStandardMetadata tries the address of RFC 8414, which lies outside an issuer's path.
func findsStandardMetadata(ctx context.Context, issuer auth.Issuer) (address string, found bool) {
	standard, _ := url.Parse(string(issuer)) // It has been parsed before.
	standard.Path = "/.well-known/oauth-authorization-server" + standard.Path
	server, err := oauthex.GetAuthServerMeta(ctx, standard.String(), string(issuer), http.DefaultClient)
	return standard.String(), server != nil && err == nil
}
