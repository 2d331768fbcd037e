package auth

import (
	"net/netip"
	"net/url"
)

// Issuer is the public address at which a hub signs OAuth clients in, or empty if it does not.
type Issuer string

// IssuerAt returns the issuer for a public_url. One that is not confidential has none.
func IssuerAt(publicURL string) Issuer {
	if address, err := url.Parse(publicURL); err != nil || !Confidential(address) {
		return ""
	}
	return Issuer(publicURL)
}

// Resource is the audience of the issuer's access tokens.
func (i Issuer) Resource() string { return string(i) + "/mcp" }

// ResourceMetadata is the address of the document from which a client learns how to sign in.
func (i Issuer) ResourceMetadata() string {
	return string(i) + "/.well-known/oauth-protected-resource/mcp"
}

// Confidential reports whether a secret may be sent to an address: by HTTPS, or by HTTP on loopback.
func Confidential(address *url.URL) bool {
	return address.Scheme == "https" && address.Hostname() != "" || address.Scheme == "http" && OnLoopback(address)
}

// OnLoopback reports whether an address means the machine of whoever uses it.
func OnLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname()) // A name gives the zero Addr, which is not loopback.
	return address.Hostname() == "localhost" || ip.IsLoopback()
}
