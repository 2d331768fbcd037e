package gitea

import "github.com/leasehub/leasehub/forge/internal/rest"

// LosePatience makes the client look once where it would wait.
func (c *Client) LosePatience() { c.patience = rest.Patience{} }
