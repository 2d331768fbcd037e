package rest

import "github.com/leasehub/leasehub/forge"

// NewStatus is the request that sets a commit status, which is the same on both forges.
type NewStatus struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
}

var statusStates = map[forge.CheckState]string{forge.CheckPassed: "success", forge.CheckFailed: "failure", forge.CheckPending: "pending"}

// StatusRequest words a status for a forge.
func StatusRequest(status forge.Status) NewStatus {
	return NewStatus{status.Name, statusStates[status.State], status.Description}
}
